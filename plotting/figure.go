// Package plotting draws figures from plain numbers, on gonum/plot's canvases,
// to PNG, SVG and PDF.
//
// A figure is a struct literal whose zero values are good defaults: [Lines],
// [Heatmap], [Scatter], [Surface], [Violins], [Bars], [Diagram], or a [Grid] of them.
// [Print] sets any of these for a journal.
//
// Any label may hold Greek letters and symbols, "\n" for a new line, and ^{…}
// and _{…} for raised and lowered text. NaN and infinite values leave gaps.
// The font, DejaVu Sans, lacks Chinese and some other scripts: such a character is
// drawn as an empty box, and named once in a warning on standard error.
package plotting

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Figure is any of this package's figure types.
type Figure interface {
	// Save writes the figure at print quality, as .png (300 dpi), .svg or .pdf
	// by the extension of path. It creates missing folders.
	Save(path string) error

	panel() (*panel, error)
}

// Size is the size of a whole figure in inches. Text keeps its size, 9 pt.
// A zero Width or Height is chosen to suit the content.
type Size struct{ Width, Height float64 }

func (s Size) check() error {
	for _, inches := range []float64{s.Width, s.Height} {
		if inches != 0 && !(inches >= 1 && inches <= maxInches) {
			return fmt.Errorf("the Size is %g × %g inches: each side must be from 1 to %d, or 0 to choose", s.Width, s.Height, maxInches)
		}
	}
	return nil
}

const (
	pointsPerInch = 72
	printDPI      = 300
	maxInches     = 60
	maxPixels     = 100e6
)

// Write encodes f at print quality in the format "png" (300 dpi), "svg" or "pdf".
// Text is stored as outlines, so a file looks the same with no fonts installed.
func Write(w io.Writer, f Figure, format string) error {
	p, err := arrange(f)
	if err != nil {
		return err
	}
	var surface vg.CanvasWriterTo
	width, height := vg.Length(p.zoom*p.width), vg.Length(p.zoom*p.height)
	switch format {
	case "png":
		c, err := p.rasterize(printDPI)
		if err != nil {
			return err
		}
		return png.Encode(w, c.pixels)
	case "svg":
		surface = vgsvg.New(width, height)
	case "pdf":
		surface = pdfSurface{vgpdf.New(width, height)}
	default:
		return fmt.Errorf("plotting: unknown format %q: use png, svg or pdf", format)
	}
	if p.zoom != 1 {
		surface.Scale(p.zoom, p.zoom)
	}
	p.draw(&canvas{surface: surface, dpi: printDPI * p.zoom})
	_, err = surface.WriteTo(w)
	return err
}

// Preview returns f as a small PNG of at most 256 colours, for screens.
// At 96 dpi a pixel is one of a web page; 144 stays sharp on dense screens.
func Preview(f Figure, dpi int) ([]byte, error) {
	p, err := arrange(f)
	if err != nil {
		return nil, err
	}
	c, err := p.rasterize(dpi)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = png.Encode(&out, quantize(c.pixels, c.inks))
	return out.Bytes(), err
}

// Describe returns a line that stands for f where it cannot be seen: its title,
// else those of its panels, else what its axes or its legend show.
func Describe(f Figure) string {
	if set, ok := f.(interface{ original() Figure }); ok {
		f = set.original()
	}
	p, err := collect(f)
	if err != nil {
		return "untitled"
	}
	names := []string{p.title}
	if p.title == "" {
		names = nil
		for _, cell := range p.cells {
			if name := cell.name(); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		for _, s := range p.legend {
			names = append(names, s.Label)
		}
	}
	return cmp.Or(strings.ReplaceAll(strings.Join(names, "; "), "\n", " "), "untitled")
}

func save(f Figure, path string) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"png", "svg", "pdf"}, format) {
		return fmt.Errorf("plotting: cannot save a figure as %q: end the name in .png, .svg or .pdf", path)
	}
	// Encode first, so that a faulty figure leaves an existing file alone.
	var out bytes.Buffer
	if err := Write(&out, f, format); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

func isNil(f any) bool {
	v := reflect.ValueOf(f)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// collect checks f and turns it into a page; a lone figure is a page of one panel.
func collect(f Figure) (*page, error) {
	if isNil(f) {
		return nil, errors.New("the figure is nil")
	}
	if grid, ok := f.(interface{ page() (*page, error) }); ok {
		return grid.page()
	}
	p, err := Grid{Panels: []Figure{f}}.page()
	if err != nil {
		return nil, err
	}
	only := p.cells[0]
	p.title, p.size, only.title = only.title, only.size, ""
	return p, nil
}

func arrange(f Figure) (*page, error) {
	p, err := collect(f)
	if err == nil && p.zoom == 0 {
		if err = p.size.check(); err == nil {
			p.layOut()
			p.zoom = 1
		}
	}
	if err != nil {
		return nil, fmt.Errorf("plotting: %w", err)
	}
	return p, nil
}

func (p *page) rasterize(dpi int) (*canvas, error) {
	scale := float64(dpi) / pointsPerInch
	if pixels := p.width * p.height * scale * scale; dpi < 10 || pixels > maxPixels {
		return nil, fmt.Errorf("plotting: %.0f × %.0f inches at %d dpi: use at least 10 dpi and at most %.0f million pixels, or save as PDF",
			p.width/pointsPerInch, p.height/pointsPerInch, dpi, maxPixels/1e6)
	}
	dpi = int(math.Round(float64(dpi) * p.zoom))
	surface := vgimg.NewWith(vgimg.UseWH(vg.Length(p.width), vg.Length(p.height)), vgimg.UseDPI(dpi))
	c := &canvas{surface: surface, dpi: float64(dpi), pixels: surface.Image().(*image.RGBA)}
	p.draw(c)
	return c, nil
}
