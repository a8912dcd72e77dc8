package plotting

import (
	"fmt"
	"os"
	"sync"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationserifregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// typeface is a font. Nil is DejaVu Sans, which also has the characters that another lacks.
type typeface struct {
	font      *sfnt.Font
	capHeight float64  // of the font size
	glyphs    sync.Map // rune → *glyph
}

type glyph struct {
	advance  float64 // in ems
	segments sfnt.Segments
}

var sans = sync.OnceValue(func() *typeface { return parseFace(dejavusans.TTF, 0.73) })

var (
	serifOnce sync.Once
	serifFace *typeface
)

// serif is no package variable, so that only a program which uses [Print] links the font.
func serif() *typeface {
	serifOnce.Do(func() { serifFace = parseFace(liberationserifregular.TTF, 0.655) })
	return serifFace
}

func parseFace(ttf []byte, capHeight float64) *typeface {
	f, err := sfnt.Parse(ttf)
	if err != nil {
		panic(err) // the font is compiled in
	}
	return &typeface{font: f, capHeight: capHeight}
}

func (f *typeface) orSans() *typeface {
	if f == nil {
		return sans()
	}
	return f
}

// glyphOf returns an empty box for a character that the fonts lack, and warns of it once.
func (f *typeface) glyphOf(r rune) *glyph {
	f = f.orSans()
	if g, ok := f.glyphs.Load(r); ok {
		return g.(*glyph)
	}
	size := fixed.Int26_6(unitsPerEm)
	index, _ := f.font.GlyphIndex(nil, r)
	if index == 0 && f != sans() {
		return sans().glyphOf(r)
	}
	advance, _ := f.font.GlyphAdvance(nil, index, size, font.HintingNone)
	segments, _ := f.font.LoadGlyph(nil, index, size, nil)
	g := &glyph{float64(advance) / unitsPerEm, segments}
	if _, seen := f.glyphs.LoadOrStore(r, g); index == 0 && !seen {
		fmt.Fprintf(os.Stderr, "plotting: warning: the font DejaVu Sans has no glyph for %#U, so it is drawn as an empty box\n", r)
	}
	return g
}
