package plotting

import (
	"encoding/hex"
	"fmt"
	"image/color"
	"math"
)

// Color is a colour written "#rrggbb". The empty Color lets the figure choose.
type Color string

// The colours of Okabe and Ito, which stay distinct under colour blindness, and two neutrals.
const (
	Blue   Color = "#0072b2"
	Red    Color = "#d55e00"
	Green  Color = "#009e73"
	Purple Color = "#cc79a7"
	Gold   Color = "#e6a000"
	Sky    Color = "#56b4e9"
	Black  Color = "#222222"
	Gray   Color = "#8c8c8c"
	White  Color = "#ffffff"
)

// Palette returns the colour of the i-th series, from 0. It repeats after eight.
func Palette(i int) Color {
	cycle := [...]Color{Blue, Red, Green, Purple, Gold, Sky, Black, Gray}
	return cycle[(i%len(cycle)+len(cycle))%len(cycle)]
}

var (
	textInk    = color.NRGBA{0x22, 0x26, 0x2b, 255}
	faintInk   = color.NRGBA{0x55, 0x5b, 0x63, 255}
	axisInk    = color.NRGBA{0x8a, 0x90, 0x98, 255}
	gridInk    = color.NRGBA{0xe4, 0xe7, 0xeb, 255}
	missingInk = color.NRGBA{0xc8, 0xc8, 0xc8, 255}
	paper      = color.NRGBA{255, 255, 255, 255}
)

func (c Color) check() error {
	if c != "" && c.ink().A == 0 {
		return fmt.Errorf("the colour %q is not of the form \"#rrggbb\": try plotting.Blue", string(c))
	}
	return nil
}

// ink returns transparent black for a malformed colour.
func (c Color) ink() color.NRGBA {
	if len(c) != 7 || c[0] != '#' {
		return color.NRGBA{}
	}
	rgb, err := hex.DecodeString(string(c[1:]))
	if err != nil {
		return color.NRGBA{}
	}
	return color.NRGBA{rgb[0], rgb[1], rgb[2], 255}
}

func translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func blend(from, to color.NRGBA, t float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a)*(1-t) + float64(b)*t)) }
	return color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 255}
}

// ColorMap names a ramp of colours. All survive colour blindness.
// The empty ColorMap is Viridis, or BlueRed on a symmetric scale.
type ColorMap string

// Viridis and Magma follow the maps of van der Walt and Smith; Blues and BlueRed, ColorBrewer's.
const (
	Viridis ColorMap = "viridis"  // dark violet to yellow
	Magma   ColorMap = "magma"    // black to pale yellow; suits errors
	Blues   ColorMap = "blues"    // white to dark blue
	BlueRed ColorMap = "blue-red" // diverging, white in the middle
)

var colorStops = map[ColorMap][]Color{
	Viridis: {"#440154", "#482878", "#3e4989", "#31688e", "#26828e", "#1f9e89", "#35b779", "#6ece58", "#b5de2b", "#fde725"},
	Magma:   {"#000004", "#180f3d", "#440f76", "#721f81", "#9e2f7f", "#cd4071", "#f1605d", "#fd9668", "#feca8d", "#fcfdbf"},
	Blues:   {"#f7fbff", "#deebf7", "#c6dbef", "#9ecae1", "#6baed6", "#4292c6", "#2171b5", "#08519c", "#08306b"},
	BlueRed: {"#053061", "#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b", "#67001f"},
}

// At returns the colour a fraction t of the way along the ramp, with t clamped
// to [0, 1]. It suits a family of curves ordered by a parameter.
func (m ColorMap) At(t float64) Color {
	c := m.ink(t)
	return Color(fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B))
}

func (m ColorMap) ink(t float64) color.NRGBA {
	stops, ok := colorStops[m]
	if !ok {
		stops = colorStops[Viridis]
	}
	if math.IsNaN(t) {
		return missingInk
	}
	t = min(max(t, 0), 1) * float64(len(stops)-1)
	i := min(int(t), len(stops)-2)
	return blend(stops[i].ink(), stops[i+1].ink(), t-float64(i))
}
