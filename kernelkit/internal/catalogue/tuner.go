package catalogue

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/fit"
)

// tuner is the [spec.Tuner] of every experiment. It goes by an experiment's origin and problem, and never by its Name.
type tuner struct{}

func (t tuner) At(e spec.Experiment) (spec.Experiment, error) {
	if own, is := e.Problem.(datafiles.OwnProblem); is {
		return t.Tune(e, defaultModel(own))
	}
	d, known := definitions[e.Origin().Name]
	if !known {
		return e, fmt.Errorf("%s has no presets, as the experiment did not start from a built-in one: set its sizes and its Preset yourself", setting.TypeName(e.Problem))
	}
	e.Problem, e.Model = d.problem(e.Preset), nil
	return d.tune(e, d.model)
}

func (tuner) Tune(e spec.Experiment, model string) (spec.Experiment, error) {
	_, own := e.Problem.(datafiles.OwnProblem)
	if d, known := definitions[e.Origin().Name]; known && !own {
		return d.tune(e, model)
	}
	return tuneAny(e, model)
}

// tuneAny fits a model to any problem. All but scattering get the same steps, not the
// same time. Where the grid is unknown the model has its default size, and a recipe stays.
func tuneAny(e spec.Experiment, model string) (spec.Experiment, error) {
	var grid []int
	var traits datafiles.Traits
	own, isOwn := e.Problem.(datafiles.OwnProblem)
	if isOwn {
		grid, traits = modelGrid(own), datafiles.TraitsOf(own)
	} else if gridded, is := e.Problem.(Gridded); is && e.Origin().Name != "" {
		grid = gridded.Grid()
	}
	phase := fit.Phase{Steps: spec.Pick(e.Preset, 10, 1000, 10_000, 100_000), Batch: 16}
	if _, refused := (fit.Recipe{{Loss: fit.Balanced{}}}).For(spec.Model(model)); traits.Unequal && refused == nil {
		phase.Loss = fit.Balanced{}
	}
	sized, recipe := sizedFor(grid, model, spec.Pick(e.Preset, 12, 24, 32, 32), 12, phase)
	if model == "scattering" {
		sized, recipe = scatteringFor(grid, traits.Outputs == 1, e.Preset)
	}
	if grid == nil {
		sized = spec.Model(model)
	}
	if e.Model = sized; grid != nil || len(e.Recipe) == 0 {
		e.Recipe = recipe
	}
	if isOwn && grid != nil && model != "scattering" {
		e = suit(e, own)
	}
	return e, nil
}

func (tuner) Recipe(e spec.Experiment, optimizer string) fit.Recipe {
	if d := definitions[e.Origin().Name]; d.recipe != nil {
		return d.recipe(e.Preset, optimizer)
	}
	return nil
}

func (tuner) Published(p spec.Problem) []spec.Published { return find(p).published }

// posed is a problem as a built-in experiment poses it, at some preset and for some model.
type posed struct {
	problem   spec.Problem
	name      string
	published []spec.Published
}

var allPosed = sync.OnceValue(func() (all []posed) {
	for _, name := range Names() {
		for _, preset := range []spec.Preset{spec.Paper, spec.Long, spec.Quick, spec.Smoke} {
			d := definitions[name]
			p := posed{problem: d.problem(preset), name: name}
			if d.published != nil {
				p.published = d.published(preset)
			}
			fewer, _ := d.tune(spec.Experiment{Preset: preset, Problem: p.problem}, "scattering")
			all = append(all, p, posed{fewer.Problem, name, p.published})
		}
	}
	return all
})

func find(problem spec.Problem) posed {
	for _, p := range allPosed() {
		if reflect.DeepEqual(p.problem, problem) {
			return p
		}
	}
	return posed{}
}

// Poses names the built-in experiment that has exactly this problem at some preset, and is empty if none has.
func Poses(problem spec.Problem) string { return find(problem).name }
