package experiment

import (
	"fmt"

	"github.com/oplab/oplab/solvers/helmholtz"
	"github.com/oplab/oplab/solvers/randfield"
)

// Helmholtz is the wave experiment of Lara Benitez et al. (2023) at 7, 12 or 15
// hertz, at the current preset. Quick shrinks it to 32² nodes and a lower frequency.
func Helmholtz(hertz int) Experiment { return Named(fmt.Sprint("helmholtz-", hertz), CurrentPreset()) }

// paperCase is one experiment of the paper.
type paperCase struct {
	hertz int
	// modes are those of the long preset's models.
	modes int
	// gain and phase bring our pressure to the scale of the authors'.
	gain, phase float64
	source      string
	// errors are the published means of FNO, sFNO, v1 and v2.
	errors [4]float64
	// samples is the size of the long preset's training set.
	samples int
	// bothParts keeps the imaginary part at 7 Hz, which is an easier problem than the paper's.
	bothParts bool
}

func init() {
	const stored = "the stored results of Lara Benitez et al. (2023)"
	for _, c := range []paperCase{
		{7, 16, 0.015, 0, "Lara Benitez et al. (2023), Table 3", [4]float64{0.429, 0.282, 0.246, 0.088}, 6144, false},
		{12, 10, 0.021, 0.45, stored, [4]float64{0.164, 0.082, 0.069, 0.043}, 24576, false},
		{15, 12, 0.019, 0.85, stored, [4]float64{0.221, 0.113, 0.095, 0.049}, 12288, false},
	} {
		definitions[fmt.Sprint("helmholtz-", c.hertz)] = definition{build: c.build, tune: c.tune}
		if c.bothParts = true; c.hertz == 7 {
			definitions["helmholtz-7-complex"] = definition{build: c.build, tune: c.tune}
		}
	}
}

func (c paperCase) problem(preset Preset) WaveProblem {
	p := WaveProblem{Side: 1270, Frequency: float64(c.hertz), Source: helmholtz.Point{X: 610, Z: 10},
		Speeds: randfield.Matern{Nu: 1, Length: 0.1, Scaling: randfield.TwoSqrtNu}, Slowest: 1500, Fastest: 5000,
		SolverNodes: 128, Order: 2, Nodes: 64, Gain: c.gain, Phase: c.phase,
		Samples: pick(preset, Sizes{32, 8, 8}, Sizes{4096, 256, 256}, Sizes{c.samples, 256, 512}, Sizes{25000, 5000, 25000})}
	shrink := 2.0
	if c.hertz == 7 {
		p.Side, p.Source, p.Fastest, p.Nodes, p.RealOnly = 3810, helmholtz.Point{X: 2910, Z: 3055}, 3000, 128, !c.bothParts
		p.Samples.Test, shrink = min(p.Samples.Test, 5000), 3.5
	}
	if preset == Quick || preset == Smoke {
		p.SolverNodes, p.Nodes = pick(preset, 16, 32, 0, 0), pick(preset, 16, 32, 0, 0)
		p.Frequency /= pick(preset, 2*shrink, shrink, 0, 0)
		p.Source.Z = max(p.Source.Z, p.Side/float64(p.Nodes-1)/2) // half a cell deep, as on the full grid
	}
	return p
}

func (c paperCase) build(preset Preset) Experiment {
	e := Experiment{Preset: preset, Problem: c.problem(preset)}
	if (preset == Long || preset == Paper) && !c.bothParts { // the smaller presets pose another problem
		for i, model := range paperModels {
			phase := paperRecipe(model)[0]
			e.Published = append(e.Published, Published{Source: c.source, Method: model, Steps: phase.Steps, Batch: phase.Batch, Error: c.errors[i]})
		}
	}
	return c.tune(e, "sfno-eps1")
}
