package kernelkit

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/gif"
	"image/png"
	"path/filepath"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/operators/device/disk"
	"github.com/oplab/oplab/plotting"
)

// Animation shows figures in an endless loop, as a GIF of 96 dpi, so it moves in a
// saved notebook with no kernel. Pass it to [Show]. Fix the Min and Max of axes and
// colour scales, and the Size if labels change: all frames must be equally large.
type Animation struct {
	Frames []plotting.Figure
	// Delay is how long a frame stays, from 20 ms to a minute. Zero means 100 ms.
	Delay time.Duration
}

const animationDPI = 96

// Save writes the animation to a .gif file, and creates missing folders, as the function [Save] does.
func (a Animation) Save(path string) error {
	if !strings.EqualFold(filepath.Ext(path), ".gif") {
		return fmt.Errorf("cannot save an Animation as %q: end the name in .gif", path)
	}
	return Save(path, a)
}

func (a Animation) write(path string) error {
	movie, _, err := a.encode()
	if err != nil {
		return err
	}
	return disk.WriteFile(path, movie)
}

// output holds the GIF in HTML, and the first frame as a PNG for viewers that show none.
// As image/gif it would be left out of an HTML export, and lose to that PNG in JupyterLab.
func (a Animation) output() (display.Output, error) {
	movie, first, err := a.encode()
	if err != nil {
		return display.Output{}, err
	}
	text := "[animation: " + plotting.Describe(a.Frames[0]) + "]"
	return display.Output{Text: text, PNG: first, DPI: animationDPI, HTML: fmt.Sprintf(
		`<img class="oplab-animation" alt="%s" style="display:block;max-width:100%%" src="data:image/gif;base64,%s">`,
		html.EscapeString(text), base64.StdEncoding.EncodeToString(movie))}, nil
}

// encode returns the GIF, and the first frame as a PNG.
func (a Animation) encode() (movie, first []byte, err error) {
	delay := cmp.Or(a.Delay, 100*time.Millisecond)
	if len(a.Frames) == 0 || delay < 20*time.Millisecond || delay > time.Minute {
		return nil, nil, fmt.Errorf("the Animation has %d Frames and a Delay of %v: give it 1 or more, and from 20ms to 1m", len(a.Frames), delay)
	}
	var all gif.GIF
	var before *image.Paletted
	for i, figure := range a.Frames {
		still, err := plotting.Preview(figure, animationDPI)
		if err != nil {
			return nil, nil, fmt.Errorf("in Frames[%d]: %w", i, err)
		}
		decoded, err := png.Decode(bytes.NewReader(still))
		if err != nil {
			return nil, nil, err
		}
		frame := decoded.(*image.Paletted)
		switch {
		case i == 0:
			first, all.Image = still, []*image.Paletted{frame}
		case frame.Rect != before.Rect:
			return nil, nil, fmt.Errorf("the Animation's Frames[%d] has %v pixels, and the first has %v: give them one Size", i, frame.Rect.Max, before.Rect.Max)
		default:
			all.Image = append(all.Image, frame.SubImage(changed(before, frame)).(*image.Paletted))
		}
		before, all.Delay = frame, append(all.Delay, int(delay/(10*time.Millisecond)))
	}
	var out bytes.Buffer
	err = gif.EncodeAll(&out, &all)
	return out.Bytes(), first, err
}

// changed is the least rectangle, of at least a pixel, outside which two frames are equal.
func changed(a, b *image.Paletted) (box image.Rectangle) {
	for y := range a.Rect.Dy() {
		for x := range a.Rect.Dx() {
			if a.At(x, y) != b.At(x, y) {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if box.Empty() {
		return image.Rect(0, 0, 1, 1)
	}
	return box
}
