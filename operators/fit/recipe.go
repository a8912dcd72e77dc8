package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

// Recipe is a list of phases, run in order. Each starts its optimizer afresh.
type Recipe []Phase

// Phase is a number of steps of one optimizer.
type Phase struct {
	// Optimizer is nil for optim.Adam{}.
	Optimizer optim.Optimizer
	// Rate is the peak learning rate.
	Rate float64 `default:"1e-3"`
	// Schedule is nil for optim.OneCycle{}.
	Schedule optim.Schedule
	Steps    int
	// Batch is the number of samples in a step, at most the whole training set.
	// Samples are reshuffled for each epoch.
	Batch int `default:"32"`
	// Pieces splits a batch into equal parts whose gradients add up, so that it needs less memory.
	Pieces int `default:"1"`
	// Queries takes the loss on so many random nodes of each sample. Zero means on all.
	Queries int `default:"0"`
	// Nodes trains on samples that are interpolated down to at most so many nodes along each
	// axis: a cheap start for a model that runs on any grid. Zero keeps the data's grid.
	Nodes int `default:"0"`
	// Horizon takes the mean loss of so many states of a trajectory, each predicted from those before it.
	// A step costs as many passes, and rollouts drift less.
	Horizon int `default:"1"`
	// Loss is nil for RelativeL2{}. An [Objective] also sees the inputs, params and mesh, and a [Sum] adds several.
	Loss Loss
}

// mostUnrolled bounds a horizon, as each of its passes is compiled on its own.
const mostUnrolled = 64

// Steps is the total over the phases.
func (r Recipe) Steps() (steps int) {
	for _, phase := range r {
		steps += phase.Steps
	}
	return steps
}

// WithSteps is the recipe stretched to a total, keeping the phases' proportions.
func (r Recipe) WithSteps(total int) Recipe {
	stretched := append(Recipe(nil), r...)
	before, given := 0, 0
	for i := range stretched {
		before += r[i].Steps
		end := total
		if i < len(r)-1 {
			end = int(math.Round(float64(total) * float64(before) / float64(max(r.Steps(), 1))))
		}
		stretched[i].Steps, given = end-given, end
	}
	return stretched
}

// For is the recipe as a model takes it, with each default optimizer, schedule and
// loss spelt out. It refuses a Loss that would play no part, as each of the model's stages has its own.
func (r Recipe) For(model operators.Model) (Recipe, error) {
	var stages []operators.Stage
	if err := trace.Try(func() { stages = stagesOf(model) }); err != nil {
		return nil, err
	}
	stages = slices.DeleteFunc(slices.Clone(stages), func(s operators.Stage) bool { return s.Share == 0 })
	ignored := len(stages) > 0 && !slices.ContainsFunc(stages, func(s operators.Stage) bool { return s.Loss == nil })
	r = slices.Clone(r)
	for i := range r {
		p := &r[i]
		if p.Optimizer == nil {
			p.Optimizer = optim.Adam{}
		}
		if p.Schedule == nil {
			p.Schedule = optim.OneCycle{}
		}
		if p.Loss == nil {
			p.Loss = RelativeL2{}
		}
		if _, balanced := p.Loss.(Balanced); ignored && (balanced || !isRelative(p.Loss)) {
			return nil, fmt.Errorf("%T trains in stages with losses of their own, so the Loss %T would play no part: leave it out, or choose another model", model, p.Loss)
		}
	}
	return r, nil
}

func (p Phase) resolved(train dataset.Source, unlabelled int) (Phase, error) {
	if p.Steps < 0 {
		return p, fmt.Errorf("Phase.Steps is %d: it cannot be negative", p.Steps)
	}
	if err := trace.Try(func() { p = blocks.Defaults(p) }); err != nil {
		return p, err
	}
	if math.IsInf(p.Rate, 0) {
		return p, errors.New("Phase.Rate is infinite: try 1e-3")
	}
	if p.Nodes == 1 {
		return p, errors.New("Phase.Nodes is 1: it must be 2 or more, or 0 for the data's own grid")
	}
	g := train.Geometry()
	switch {
	case p.Nodes > 0 && (g.Missing || g.Dimensions > 0 || g.TargetGrid != nil):
		return p, errors.New("Phase.Nodes needs inputs and targets on one grid, with no missing values: leave it at 0")
	case p.Horizon > 1 && g.Times == 0:
		return p, fmt.Errorf("Phase.Horizon is %d, but the data are pairs: it is for trajectories", p.Horizon)
	case p.Horizon > 1 && p.Queries > 0:
		return p, errors.New("Phase.Horizon needs whole states to feed back: leave Queries at 0")
	case p.Horizon > mostUnrolled:
		return p, fmt.Errorf("Phase.Horizon is %d, and the limit is %d", p.Horizon, mostUnrolled)
	}
	pairs, err := dataset.Windows(train, p.Horizon)
	if err != nil {
		return p, err
	}
	samples := pairs.Len()
	if !hasTerm(p.Loss, isResidual) {
		samples -= unlabelled
	}
	if p.Batch%p.Pieces != 0 {
		return p, fmt.Errorf("Phase.Pieces is %d: it must divide the batch of %d", p.Pieces, p.Batch)
	}
	if p.Batch > samples {
		p.Batch, p.Pieces = samples, min(p.Pieces, samples)
		for p.Batch%p.Pieces != 0 {
			p.Pieces++
		}
	}
	return p, nil
}

// segment is a stretch of training: a stage's host step, or one phase of its descent.
type segment struct {
	stage   int
	prepare func(operators.Host) error
	loss    operators.Measure
	Phase
}

func stagesOf(model operators.Model) []operators.Stage {
	if staged, ok := model.(operators.Staged); ok {
		return staged.Stages()
	}
	return []operators.Stage{{Share: 1}}
}

// plan runs the recipe once for each stage of the model, on that stage's share of the steps.
func plan(model operators.Model, recipe Recipe, train dataset.Source, unlabelled int) (segments []segment, err error) {
	if recipe, err = recipe.For(model); err != nil {
		return nil, err
	}
	for i := range recipe {
		if recipe[i], err = recipe[i].resolved(train, unlabelled); err != nil {
			return nil, err
		}
	}
	for i, stage := range stagesOf(model) {
		if stage.Prepare != nil {
			segments = append(segments, segment{stage: i, prepare: stage.Prepare})
		}
		if stage.Share > 0 && recipe.Steps() == 0 {
			return nil, errors.New("the recipe has no steps: give it a phase, such as fit.Recipe{{Steps: 1000}}")
		}
		for _, phase := range recipe.WithSteps(int(math.Round(stage.Share * float64(recipe.Steps())))) {
			if phase.Rate *= cmp.Or(stage.Rate, 1); phase.Steps > 0 {
				if stage.Loss != nil && phase.Horizon > 1 {
					return nil, fmt.Errorf("%T trains in stages with losses of their own, so it cannot be unrolled: leave the horizon at 1", model)
				}
				segments = append(segments, segment{stage: i, loss: stage.Loss, Phase: phase})
			}
		}
	}
	return segments, nil
}
