package views

import (
	"errors"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/plotting"
)

func SpectraCurves(s Spectra) kernelkit.View {
	return func() (any, error) {
		if len(s.Subject().Names) == 0 {
			return nil, errors.New("there are no spectra: make them with MeasureSpectra")
		}
		x := plotting.Axis{Label: "wavenumber (waves along the side)"}
		energy := plotting.Lines{X: x, Y: plotting.Axis{Label: "energy, as a share of the target's", Log: true},
			Series: []plotting.Series{{Label: "target", Y: s.Target, Color: plotting.Black, Width: 2.4}}}
		ratio := plotting.Lines{X: x, Y: plotting.Axis{Label: "relative error at that wavenumber", Log: true}}
		for i, name := range s.Subject().Names {
			relative := make([]float64, len(s.Target))
			for k := range relative {
				relative[k] = math.Sqrt(s.Errors[i][k] / s.Target[k])
			}
			energy.Series, ratio.Series = append(energy.Series, runSeries(i, name, nil, s.Errors[i])), append(ratio.Series, runSeries(i, name, nil, relative))
		}
		energy.VLines = marks(s)
		ratio.VLines = energy.VLines
		return plotting.Grid{Title: onProblem("Error by wavenumber", s.Subject().Experiment), Panels: []plotting.Figure{energy, ratio}}, nil
	}
}

// marks has a line for each distinct cutoff, named after its first run if there are several.
func marks(s Spectra) (lines []plotting.Reference) {
	for i, cutoff := range s.Cutoffs {
		if cutoff > 0 && slices.Index(s.Cutoffs, cutoff) == i {
			lines = append(lines, plotting.Reference{At: cutoff, Label: "last mode of " + s.Subject().Names[i], Color: plotting.Palette(i)})
		}
	}
	if len(lines) == 1 {
		lines[0].Label, lines[0].Color = "last kept mode", plotting.Black
	}
	return lines
}
