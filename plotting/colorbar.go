package plotting

import (
	"fmt"
	"image"
	"image/color"
	"math"
)

// ColorScale says how numbers become colours, and labels the colour bar.
type ColorScale struct {
	Label     string   // with its unit: "speed (km/s)"
	Map       ColorMap // empty is Viridis, or BlueRed if Symmetric
	Min, Max  float64  // as for an Axis; values beyond take the end colours
	Symmetric bool     // centred on zero: ±Max, or ± the largest magnitude
	Log       bool     // logarithmic; values that are not positive take the lowest colour
	Hide      bool     // no colour bar
}

const (
	colorLevels = 101 // odd, so that zero on a symmetric scale has its own
	barGap      = 7
	barWidth    = 8
)

type colorBar struct {
	*scale
	symmetric bool
	levels    [colorLevels]color.NRGBA
}

func newColorBar(s ColorScale) (*colorBar, error) {
	if s.Map == "" {
		s.Map = Viridis
		if s.Symmetric {
			s.Map = BlueRed
		}
	}
	if colorStops[s.Map] == nil {
		return nil, fmt.Errorf("unknown colour map %q: use Viridis, Magma, Blues or BlueRed", string(s.Map))
	}
	if s.Symmetric && s.Log {
		return nil, fmt.Errorf("the colour scale %q cannot be both Symmetric and Log", s.Label)
	}
	name := fmt.Sprintf("colour scale (%s)", s.Map)
	if s.Symmetric {
		name = "symmetric " + name
		s.Max = max(math.Abs(s.Min), math.Abs(s.Max))
		s.Min = -s.Max
	}
	b := &colorBar{scale: newScale(name, Axis{Label: s.Label, Log: s.Log, Min: s.Min, Max: s.Max, Hide: s.Hide}), symmetric: s.Symmetric}
	b.tight = true
	for i := range b.levels {
		b.levels[i] = s.Map.ink(float64(i) / (colorLevels - 1))
	}
	return b, nil
}

func (b *colorBar) fit() error {
	if b.symmetric {
		b.include(-b.dataLow, -b.dataHigh)
	}
	return b.scale.fit()
}

// level returns the place of v on the bar, 0 to 1 within its range.
func (b *colorBar) level(v float64) float64 {
	if b.Log && v <= 0 {
		return 0
	}
	return b.fraction(v)
}

func (b *colorBar) ink(level float64) color.NRGBA {
	if math.IsNaN(level) {
		return missingInk
	}
	return b.levels[int(min(max(level, 0), 1)*(colorLevels-1)+0.5)]
}

func (b *colorBar) room(height float64) float64 {
	if b.Hide || b.unlabeled {
		return 0
	}
	b.chooseTicks(height, false)
	return barGap + barWidth + b.numberRoom(b.face.textWidth) + b.labelRoom(height)
}

func (b *colorBar) draw(c *canvas, area box) {
	for _, ink := range b.levels {
		c.keep(ink)
	}
	if b.Hide || b.unlabeled {
		return
	}
	bar := box{area.right + barGap, area.bottom, area.right + barGap + barWidth, area.top}
	c.paint(bar, func(img *image.RGBA) {
		for y := range img.Rect.Dy() {
			ink := color.RGBA(b.ink(1 - (float64(y)+0.5)/float64(img.Rect.Dy())))
			for x := range img.Rect.Dx() {
				img.SetRGBA(x, y, ink)
			}
		}
	})
	c.border(bar, axisInk)
	b.drawVertical(c, bar, bar.right, 1)
}
