package catalogue

import (
	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/solvers/helmholtz"
	"github.com/oplab/oplab/solvers/randfield"
)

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

const authorsResults = "the stored results of Lara Benitez et al. (2023)"

var (
	at7Hertz  = paperCase{7, 16, 0.015, 0, "Lara Benitez et al. (2023), Table 3", [4]float64{0.429, 0.282, 0.246, 0.088}, 6144, false}
	at12Hertz = paperCase{12, 10, 0.021, 0.45, authorsResults, [4]float64{0.164, 0.082, 0.069, 0.043}, 24576, false}
	at15Hertz = paperCase{15, 12, 0.019, 0.85, authorsResults, [4]float64{0.221, 0.113, 0.095, 0.049}, 12288, false}
)

func (c paperCase) complex() paperCase {
	c.bothParts = true
	return c
}

func (c paperCase) problem(preset spec.Preset) problems.WaveProblem {
	p := problems.WaveProblem{Side: 1270, Frequency: float64(c.hertz), Source: helmholtz.Point{X: 610, Z: 10},
		Speeds: randfield.Matern{Nu: 1, Length: 0.1, Scaling: randfield.TwoSqrtNu}, Slowest: 1500, Fastest: 5000,
		SolverNodes: 128, Order: 2, Nodes: 64, Gain: c.gain, Phase: c.phase,
		Samples: spec.Pick(preset, sizes(32, 8, 8), sizes(4096, 256, 256), sizes(c.samples, 256, 512), sizes(25000, 5000, 25000))}
	shrink := 2.0
	if c.hertz == 7 {
		p.Side, p.Source, p.Fastest, p.Nodes, p.RealOnly = 3810, helmholtz.Point{X: 2910, Z: 3055}, 3000, 128, !c.bothParts
		p.Samples.Test, shrink = min(p.Samples.Test, 5000), 3.5
	}
	if preset == spec.Quick || preset == spec.Smoke {
		p.SolverNodes, p.Nodes = spec.Pick(preset, 16, 32, 0, 0), spec.Pick(preset, 16, 32, 0, 0)
		p.Frequency /= spec.Pick(preset, 2*shrink, shrink, 0, 0)
		p.Source.Z = max(p.Source.Z, p.Side/float64(p.Nodes-1)/2) // half a cell deep, as on the full grid
	}
	return p
}

func (c paperCase) definition() definition {
	return definition{problem: func(preset spec.Preset) spec.Problem { return c.problem(preset) }, model: "sfno-eps1", published: c.published,
		tune: func(e spec.Experiment, model string) (spec.Experiment, error) { return c.tune(e, model), nil }}
}

func (c paperCase) published(preset spec.Preset) (published []spec.Published) {
	if preset != spec.Long && preset != spec.Paper || c.bothParts { // the smaller presets pose another problem
		return nil
	}
	for i, model := range paperModels {
		phase := paperRecipe(model)[0]
		published = append(published, spec.Published{Source: c.source, Method: model, Steps: phase.Steps, Batch: phase.Batch, Error: c.errors[i]})
	}
	return published
}
