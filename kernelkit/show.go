// Package kernelkit is what a notebook cell displays: figures, tables, Markdown,
// progress bars, sliders and checks. Outside a notebook the same calls print
// text and write image files.
//
// [Show] and [Must] end the program on an error, which fails the cell.
// They are for cells and scripts; a library returns a [View] instead.
package kernelkit

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"reflect"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/plotting"
)

// View is something to show that is not computed until it is shown or saved.
// Its value is anything that [Show] takes, including a list.
type View func() (any, error)

// Markdown is text that a notebook renders, with $…$ for mathematics. It may
// hold HTML, so show text from elsewhere as a plain string instead.
type Markdown string

// LaTeX is one displayed formula, without dollar signs.
type LaTeX string

// InNotebook reports whether the program is a notebook cell, with or without a browser.
func InNotebook() bool { return display.InNotebook() }

// Show displays each item in turn: a figure of package plotting, a [Table],
// [Markdown], [LaTeX], a [Slider], an [Animation], a [View], an image.Image, a list
// of these, or any other value as text. An error fails the cell, and nil shows nothing.
//
// Outside a notebook text goes to standard output, and figures to PNG files in
// ./oplab-figures, or in the folder that OPLAB_FIGURES names.
func Show(items ...any) {
	MustDo(walk(items, 0, show))
}

const (
	screenDPI = 144
	// heavyPNG is the size in bytes above which a figure is shown at 96 dpi, to keep the notebook small.
	heavyPNG   = 150_000
	maxNesting = 64
)

func show(item any) error {
	if s, ok := item.(Sliders); ok {
		return s.show()
	}
	if !InNotebook() {
		return printItem(item)
	}
	out, err := render(item, screenDPI)
	if err == nil {
		display.Send("", out)
	}
	return err
}

// walk computes views and opens lists, and visits what they hold.
func walk(item any, depth int, visit func(any) error) error {
	if depth > maxNesting {
		return fmt.Errorf("views and lists are nested more than %d deep: does one hold itself?", maxNesting)
	}
	switch item := item.(type) {
	case nil:
		return nil
	case error:
		return item
	case func() (any, error):
		return walk(View(item), depth, visit)
	case View:
		if item == nil {
			return errors.New("the View is nil")
		}
		value, err := item()
		if err != nil {
			return err
		}
		return walk(value, depth+1, visit)
	case Slider:
		return visit(item.sliders())
	case *Table:
		if item != nil {
			return visit(*item)
		}
	}
	if list := reflect.ValueOf(item); list.Kind() == reflect.Slice && holdsItems(list.Type().Elem()) {
		for i := range list.Len() {
			if err := walk(list.Index(i).Interface(), depth+1, visit); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(item)
}

// holdsItems tells a list of things to show from a list of numbers or strings, which is one value.
func holdsItems(element reflect.Type) bool {
	return element.Kind() == reflect.Interface || element.Implements(reflect.TypeFor[plotting.Figure]()) ||
		element.PkgPath() == reflect.TypeFor[View]().PkgPath()
}

func render(item any, dpi int) (out display.Output, err error) {
	switch item := item.(type) {
	case plotting.Figure:
		out = display.Output{Text: "[figure: " + plotting.Describe(item) + "]", DPI: dpi}
		if out.PNG, err = plotting.Preview(item, dpi); len(out.PNG) > heavyPNG && dpi > 96 {
			return render(item, 96)
		}
	case Animation:
		return item.output()
	case image.Image:
		var encoded bytes.Buffer
		err = png.Encode(&encoded, item)
		out = display.Output{Text: "[image]", PNG: encoded.Bytes(), DPI: 96}
	case Table:
		if err = item.check(); err == nil {
			out = display.Output{Text: item.String(), HTML: item.html()}
		}
	case Markdown:
		out = display.Output{Text: string(item), Markdown: string(item)}
	case LaTeX:
		formula := strings.Trim(strings.TrimSpace(string(item)), "$")
		out = display.Output{Text: formula, Markdown: "$$" + formula + "$$"}
	case Sliders:
		err = errors.New("a slider cannot be inside a slider or a Live display: give one Sliders several Knobs")
	default:
		out.Text = valueText(item)
	}
	return out, err
}

// renderAll renders everything in item as one output.
func renderAll(item any, dpi int) (display.Output, error) {
	var outputs []display.Output
	err := walk(item, 0, func(part any) error {
		out, err := render(part, dpi)
		outputs = append(outputs, out)
		return err
	})
	return display.Join(outputs), err
}

func printItem(item any) error {
	if a, ok := item.(Animation); ok {
		return printAnimation(a)
	}
	out, err := render(item, screenDPI)
	if err != nil {
		return err
	}
	if out.PNG != nil {
		name := "image"
		if figure, ok := item.(plotting.Figure); ok {
			name = plotting.Describe(figure)
		}
		path, err := writeFigure(name, ".png", out.PNG)
		if err != nil {
			return err
		}
		out.Text += " " + path
	}
	display.Println(os.Stdout, out.Text)
	return nil
}

func printAnimation(a Animation) error {
	movie, _, err := a.encode()
	if err != nil {
		return err
	}
	name := plotting.Describe(a.Frames[0])
	path, err := writeFigure(name, ".gif", movie)
	if err == nil {
		display.Println(os.Stdout, "[animation: "+name+"] "+path)
	}
	return err
}

// valueText prints a value, leaving out the middle of one too long to read.
func valueText(value any) string {
	const keep = 4000
	text := []rune(fmt.Sprintf("%+v", value))
	if _, isText := value.(string); isText || len(text) <= 2*keep {
		return string(text)
	}
	return fmt.Sprintf("%s … (%d characters left out) … %s", string(text[:keep]), len(text)-2*keep, string(text[len(text)-keep:]))
}
