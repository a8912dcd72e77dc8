package catalogue

import (
	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
	"github.com/oplab/oplab/solvers/helmholtz"
	"github.com/oplab/oplab/solvers/randfield"
)

// paperFull is the cheapest of the published runs, at its full size.
func paperFull() []spec.Variant {
	return []spec.Variant{variant("fno", Named("helmholtz-12", spec.Paper).WithModel("fno"))}
}

// paperWithoutL2 is the first 10 epochs of [paperFull] without Adam's L2 term, which acts too slowly for a small copy to judge.
func paperWithoutL2() []spec.Variant {
	e := paperFull()[0].Experiment
	e.Recipe[0].Optimizer, e.Recipe[0].Schedule, e.Recipe[0].Steps = optim.Adam{}, optim.Constant{}, 5000
	return []spec.Variant{variant("no L2", e)}
}

// paperCauses asks what could halve the error of [paperFull]. Its first variant is a small copy of that run, on grids
// of half the side and at the rate that [paperAblation] chose. Each of the others changes one thing in that copy.
func paperCauses() (variants []spec.Variant) {
	type setUp struct {
		problems.WaveProblem
		model operators.FNO
		phase fit.Phase
	}
	small := setUp{at12Hertz.problem(spec.Paper), operators.FNO{Width: 16, Padding: 4}, paperRecipe("fno")[0]}
	small.SolverNodes, small.Nodes, small.Samples = 64, 32, sizes(2048, 256, 256)
	small.phase.Rate, small.phase.Steps, small.phase.Batch = 1e-2, 768, 16
	add := func(label string, change func(*setUp)) {
		e, s := Named("helmholtz-12", spec.Quick), small
		change(&s)
		e.Problem, e.Model, e.Recipe = s.WaveProblem, s.model, fit.Recipe{s.phase}
		variants = append(variants, variant(label, e))
	}
	cell := small.Side / float64(small.Nodes-1)
	add("as rebuilt", func(*setUp) {})
	add("no resampling", func(s *setUp) { s.SolverNodes = s.Nodes })
	add("source on a node", func(s *setUp) { s.Source = helmholtz.Point{X: 15 * cell, Z: cell} })
	add("printed covariance", func(s *setUp) { s.Speeds.Scaling = randfield.Sqrt2Nu })
	add("2.5 to 4 km/s", func(s *setUp) { s.Slowest, s.Fastest = 2500, 4000 })
	add("standardised", func(s *setUp) { s.model.Standardise = true })
	add("GELU", func(s *setUp) { s.model.Activation = "gelu" })
	add("no L2", func(s *setUp) { s.phase.Optimizer = optim.Adam{} })
	add("64 samples", func(s *setUp) { s.Samples.Train = 64 })
	return variants
}
