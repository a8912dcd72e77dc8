package catalogue

import (
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// paperAblation goes from the authors' FNO to their v2. A label with "+" adds one ingredient to the row above,
// and any other changes the model that it names. All see each sample twice, under the authors' schedule.
// Each row has the better of two rates, by the first seed's validation error; those without L2 keep their model's.
func paperAblation() (variants []spec.Variant) {
	const width, modes, padding, depth = 16, 5, 2, 10
	const low, high = 3e-3, 1e-2
	e, phase := Named("helmholtz-12", spec.Quick).WithNodes(16), paperRecipe("fno")[0]
	phase.Steps, phase.Batch = 1024, 8
	add := func(label string, model operators.Model, rate float64) {
		phase.Rate = rate
		e.Model, e.Recipe = model, fit.Recipe{phase}
		variants = append(variants, variant(label, e))
	}

	fno := operators.FNO{Width: width, Modes: modes, Padding: padding}
	add("ReLU FNO", fno, high)
	fno.Standardise = true
	add("+ standardised data", fno, high)
	fno.Activation = "gelu"
	add("+ GELU", fno, high)
	sfno := operators.SFNO{Width: width, Modes: modes, Padding: padding, Standardise: true}
	withoutNorm, withoutW := sfno, sfno
	withoutNorm.NoNorm, withoutW.NoPointwise = true, true
	add("+ MLP", withoutNorm, low)
	add("+ norm (sFNO)", sfno, low)
	v1 := operators.SFNOEps1{Width: width, Modes: modes, Padding: padding, Standardise: true}
	add("+ skips (v1)", v1, high)
	v1.Blocks = depth
	add("+ depth (v1, 10 blocks)", v1, high)
	v2 := fourierSize{width: width, modes: modes, padding: padding}.stages(2, 2, depth-6, 2)
	add("+ stages", v2, low)
	v2.NoDropPath = false
	add("+ drop path", v2, low)
	v2.NoDropout = false
	add("+ dropout (v2)", v2, low)
	add("sFNO without W", withoutW, low)

	// The authors' L2 term can outweigh the gradient of a network that passes little of its input at first.
	phase.Optimizer = optim.Adam{}
	add("sFNO, no L2", sfno, low)
	add("sFNO without norm, no L2", withoutNorm, low)
	add("sFNO without W, no L2", withoutW, low)
	phase.Optimizer = optim.SOAP{}
	add("GELU FNO, SOAP", fno, high)
	return variants
}
