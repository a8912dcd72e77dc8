package plotting

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfSurface makes gonum/plot's PDF canvas agree with its others. Left alone it
// draws images upside down, and darkens translucent colours.
type pdfSurface struct{ *vgpdf.Canvas }

// SetColor passes on straight components, where the canvas would write premultiplied ones.
func (s pdfSurface) SetColor(c color.Color) {
	if c != nil {
		c = color.RGBA(color.NRGBAModel.Convert(c).(color.NRGBA))
	}
	s.Canvas.SetColor(c)
}

// DrawImage mirrors the image about the middle of rect.
func (s pdfSurface) DrawImage(rect vg.Rectangle, img image.Image) {
	s.SetColor(color.Black) // the image would take the last colour's opacity
	s.Push()
	defer s.Pop()
	s.Translate(vg.Point{Y: rect.Min.Y + rect.Max.Y})
	s.Scale(1, -1)
	s.Canvas.DrawImage(rect, img)
}
