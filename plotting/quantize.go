package plotting

import (
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"maps"
	"slices"
)

const (
	maxInks = 216 // the rest of the 256 colours are left for the edges of lines and text
	// An edge pixel takes a palette colour that is this near, as a squared RGB
	// distance. A few shades an edge are enough, and compress far better than many.
	edgeTolerance = 30 * 30
	// A colour with this many pixels is an area, such as a band, and is kept.
	areaPixels = 1500
)

// quantize reduces an opaque image to 256 colours, among them the inks it was drawn with.
func quantize(img *image.RGBA, inks []color.NRGBA) *image.Paletted {
	counts := map[uint32]int{}
	eachRun(img, func(c uint32, from, to int) { counts[c] += to - from })
	colors := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})

	var palette []color.NRGBA
	for tolerance := 0; palette == nil || len(palette) > maxInks; tolerance = 2*tolerance + 4 {
		palette = []color.NRGBA{paper}
		for _, ink := range inks {
			if _, distance := nearest(palette, ink); distance > tolerance {
				palette = append(palette, ink)
			}
		}
	}
	index := make(map[uint32]uint8, len(colors))
	for _, packed := range colors {
		c := color.NRGBA{uint8(packed), uint8(packed >> 8), uint8(packed >> 16), 255}
		i, distance := nearest(palette, c)
		if len(palette) < 256 && (distance > edgeTolerance || distance > 12 && counts[packed] > areaPixels) {
			i, palette = len(palette), append(palette, c)
		}
		index[packed] = uint8(i)
	}

	out := image.NewPaletted(img.Rect, nil)
	for _, c := range palette {
		out.Palette = append(out.Palette, c)
	}
	eachRun(img, func(c uint32, from, to int) {
		entry := index[c]
		for i := from; i < to; i++ {
			out.Pix[i] = entry
		}
	})
	return out
}

// eachRun visits the runs of equal pixels, in storage order.
func eachRun(img *image.RGBA, visit func(c uint32, from, to int)) {
	n := len(img.Pix) / 4
	for from := 0; from < n; {
		c, to := binary.LittleEndian.Uint32(img.Pix[4*from:]), from+1
		for to < n && binary.LittleEndian.Uint32(img.Pix[4*to:]) == c {
			to++
		}
		visit(c, from, to)
		from = to
	}
}

func nearest(palette []color.NRGBA, c color.NRGBA) (index, distance int) {
	distance = 1 << 30
	for i, p := range palette {
		r, g, b := int(p.R)-int(c.R), int(p.G)-int(c.G), int(p.B)-int(c.B)
		if d := r*r + g*g + b*b; d < distance {
			index, distance = i, d
		}
	}
	return index, distance
}
