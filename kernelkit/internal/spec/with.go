package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/setting"
)

// A change names a setting by its path, or is one of these calls.
const (
	modelCall     = "(model)"
	optimizerCall = "Recipe.(optimizer)"
	lossCall      = "Recipe.Loss.(text)"
	stepsCall     = "Recipe.(steps)"
	widthCall     = "Model.(width)"
	nodesCall     = "Problem.(nodes)"
	samplesCall   = "Problem.(samples)"
	pathCall      = "Snapshots.(path)"
)

var shortNames = map[string]string{"model": modelCall, "optimizer": optimizerCall, "steps": stepsCall, "width": widthCall,
	"samples": samplesCall, "rate": "Recipe.Rate", "seed": "Seed", "history": "History", "horizon": "Recipe.Horizon",
	"loss": lossCall, "labelled": "Labelled", "patience": "Patience"}

// With and the methods after it are described in package experiment.
func (e Experiment) With(name string, value any) Experiment {
	changed := e.record(change{path: cmp.Or(shortNames[name], name), value: setting.Clone(value)})
	if e.fault == nil && changed.fault != nil {
		changed.fault = fmt.Errorf("cannot set %s to %v: %w", name, value, changed.fault)
	}
	return changed
}

func (e Experiment) WithModel(name string) Experiment {
	return e.record(change{path: modelCall, value: name})
}

func (e Experiment) WithOptimizer(name string) Experiment {
	return e.record(change{path: optimizerCall, value: name})
}

func (e Experiment) WithSteps(steps int) Experiment {
	return e.record(change{path: stepsCall, value: steps})
}

func (e Experiment) WithNodes(nodes int) Experiment {
	return e.record(change{path: nodesCall, value: nodes})
}

func (e Experiment) WithPath() Experiment { return e.record(change{path: pathCall}) }

func (e Experiment) WithSeed(seed uint64) Experiment { return e.With("Seed", seed) }

func (e Experiment) From(start Start) Experiment {
	if name := ModelName(start.Model); name != ModelName(e.Model) && reflect.TypeOf(Model(name)) == typeOf(start.Model) {
		e = e.With("Parent", Parent{}).WithModel(name)
	}
	return e.With("Model", start.Model).With("History", start.History).With("Parent", start.Parent)
}

// apply makes one change, and remembers nothing.
func (e Experiment) apply(c change) (_ Experiment, err error) {
	switch c.path {
	case modelCall:
		if Model(fmt.Sprint(c.value)) == nil {
			return e, setting.Unknown("model", fmt.Sprint(c.value), Models())
		}
		if slices.Contains(Baselines, fmt.Sprint(c.value)) {
			e.Parent, e.Frozen = Parent{}, nil
		} else if e.Parent != (Parent{}) {
			return e, fmt.Errorf("the experiment starts from run %s, and so has its model: choose another before From, or another run", e.Parent.Run)
		}
		return e.past.tuner.Tune(e, fmt.Sprint(c.value))
	case lossCall:
		if text, is := c.value.(string); is {
			if c.value, err = ParseLoss(text); err != nil {
				return e, err
			}
		}
		c.path = "Recipe.Loss"
	case optimizerCall:
		e.Recipe, err = e.usingOptimizer(fmt.Sprint(c.value))
		return e, err
	case stepsCall:
		steps, err := setting.As[int](c.value)
		if e.Recipe = e.Recipe.WithSteps(steps); err == nil && steps < 1 {
			err = fmt.Errorf("the number of steps is %d: it must be 1 or more", steps)
		}
		return e, err
	case nodesCall:
		e.Problem, err = onNodes(e.Problem, c.value.(int))
		return e, err
	case pathCall:
		e.Snapshots = Pick(e.Preset, 8, 30, 50, 100)
		return e, nil
	case widthCall:
		if c.path = "Model.Width"; slices.ContainsFunc(setting.Fields(e.Model), func(f setting.Field) bool { return f.Name == "Widths" }) {
			c.path = "Model.Widths.*"
		}
	case samplesCall:
		_, name := SizesOf(e.Problem)
		if name == "" {
			return e, fmt.Errorf("%s has no field of type experiment.Sizes", setting.TypeName(e.Problem))
		}
		if c.path = "Problem." + name; reflect.TypeOf(c.value) != reflect.TypeFor[Sizes]() {
			c.path += ".Train"
		}
	}
	err = setting.Set(&e, c.path, setting.Clone(c.value))
	return e, err
}

func onNodes(p Problem, nodes int) (Problem, error) {
	meshed, ok := p.(Meshed)
	if !ok {
		return p, fmt.Errorf("%s cannot change its mesh: give it the method WithNodes", setting.TypeName(p))
	}
	if nodes < 2 {
		return p, fmt.Errorf("the number of nodes is %d: it must be 2 or more", nodes)
	}
	changed := meshed.WithNodes(nodes)
	// A method that is inherited gives the embedded problem alone, which belongs back in its place.
	if t := reflect.Indirect(reflect.ValueOf(p)).Type(); t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if field.Anonymous && field.Type == reflect.TypeOf(changed) {
				err := setting.Set(&p, field.Name, changed)
				return p, err
			}
		}
	}
	return changed, nil
}
