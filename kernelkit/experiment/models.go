package experiment

import (
	"maps"
	"reflect"
	"slices"

	"github.com/oplab/oplab/operators"
)

// models are the built-in models at their default sizes.
var models = map[string]operators.Model{
	"transformer": operators.Transformer{}, "memory": operators.Memory{},
	"deeponet": operators.DeepONet{}, "deeponet-2step": operators.TwoStepDeepONet{}, "ditto": operators.DiTTO{},
	"fno": operators.FNO{}, "sfno": operators.SFNO{}, "sfno-eps1": operators.SFNOEps1{}, "sfno-eps2": operators.SFNOEps2{},
	"scattering": operators.Scattering{}, "mean": operators.Mean{}, "linear": operators.Linear{},
}

// Models lists the names that WithModel takes.
func Models() []string { return slices.Sorted(maps.Keys(models)) }

// WithModel is the experiment with the named model. A built-in experiment also
// sizes the model for its problem and preset, and replaces the recipe. At quick and
// long, every model's recipe takes about as long as the default model's on 2 cores,
// but for scattering, which takes less, and fewer of a wave problem's training samples.
func (e Experiment) WithModel(name string) Experiment {
	model, known := models[name]
	own, isOwn := e.Problem.(OwnProblem)
	switch d := definitions[e.Name]; {
	case e.fault != nil:
	case !known:
		e.fault = unknown("model", name, Models())
	case isOwn:
		e = own.tune(e, name)
	case d.tune != nil:
		e = d.tune(e, name)
	default:
		e.Model = model
	}
	return e
}

// ModelName is the name of a built-in model, and the type's name for any other.
func ModelName(model operators.Model) string {
	switch model.(type) {
	case operators.OFormer, anySpacing:
		return "transformer"
	}
	return nameOf(model, models)
}

func nameOf[T any](value T, builtIn map[string]T) string {
	kind := reflect.TypeOf(value)
	if kind == nil {
		return "none"
	}
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	for _, name := range slices.Sorted(maps.Keys(builtIn)) {
		if reflect.TypeOf(builtIn[name]) == kind {
			return name
		}
	}
	return kind.Name()
}
