package datafiles

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Request names files for a trained model. For trajectories, Inputs are their first states, and Targets those that follow.
type Request struct {
	Inputs, Params, Targets, Points, TargetPoints []string
	// Missing allows NaN, as a run that was trained with a mask does anyway.
	Missing bool
	// History is the run's. NoPoints leaves samples that need points of their own without them.
	History  int
	NoPoints bool
}

// Reading is those files' samples, and the form in which they were given.
type Reading struct {
	samples.Far
	// Later has the Targets of trajectories, as its States.
	Later *samples.Far
	// Doubt is a reading of the file's shape that the user may have meant instead.
	Doubt string

	single bool // one sample, with no axis of samples
	column bool // and as a table of one column
}

// asking reads a request for one problem.
type asking struct {
	Request
	Reading
	*gathering
	own     OwnProblem
	testSet func() (dataset.Set, error)
	like    dataset.Set
}

// ReadRequest reads files in the layouts of a problem's own. Where none is known they are [samples, grid…] with
// optional channels, on the mesh of the problem's test set. Points that are not given are those that its samples share.
func ReadRequest(ctx context.Context, p spec.Problem, testSet func() (dataset.Set, error), r Request) (Reading, error) {
	a := asking{Request: r, gathering: newGathering(ctx, false), testSet: testSet}
	if a.own, _ = p.(OwnProblem); a.own.TargetLayout == "" {
		a.like, a.err = testSet()
		g := a.like.Geometry()
		a.own.Grid, a.own.Form = g.Grid, Form{TargetGrid: g.TargetGrid, Dimensions: g.Dimensions, TargetDimensions: g.TargetDimensions, Times: g.Times, Missing: g.Missing}
	}
	a.form.Missing = r.Missing || a.own.Form.Missing
	if a.err == nil {
		a.read()
	}
	var err error
	a.Far, err = a.finish()
	return a.Reading, err
}

func (a *asking) read() {
	form, name := a.own.Form, samples.Inputs
	switch {
	case a.own.Grid == nil && (len(a.Inputs) > 0 || len(a.Params) == 0):
		a.fail("the run was trained on params alone: give those, and no inputs")
	case a.own.Grid != nil && len(a.Inputs) == 0:
		a.fail("the run was trained on inputs: name their file")
	case a.own.Grid == nil && len(a.TargetPoints) == 0:
		a.Points, a.TargetPoints = nil, a.Points
	case len(a.Points) > 0 && form.Dimensions == 0:
		a.fail("the run was trained on inputs that lie on a grid, so it takes no points for them: to predict at points, give them as target points")
	case form.Times > 0:
		name = samples.States
	}
	in := a.open(a.Inputs)
	layout, count := a.own.InputLayout, 0
	if in != nil {
		layout = a.addAxes(in, a.layoutFor(in, layout, len(a.own.Grid)))
		count = in.shape(layout)[min(layout.index('n'), len(in[0].shape)-1)]
	}
	a.params(a.Params, a.single)
	a.findPoints(samples.Points, "points", a.Points, form.Dimensions, count)
	a.findPoints(samples.TargetPoints, "target points", a.TargetPoints, form.TargetDimensions, max(count, a.form.Params.Len()))
	if a.field(name, in, layout, samples.Points, rules{role: "inputs", advice: maskAdvice}); a.err == nil && in != nil && form.Dimensions == 0 {
		if err := a.fitGrid(); err != nil {
			a.fail("%s: %w", in, err)
		}
	}
	if len(a.Targets) > 0 {
		a.readTargets()
	}
}

// layoutFor is the given one, or else that of so many axes with the channels last.
func (a *asking) layoutFor(j joined, l Layout, axes int) Layout {
	if l == "" {
		if l = Layout("nxyz"[:min(1+axes, 4)]); a.own.Form.Times > 0 {
			l = "nt" + l[1:]
		}
		// With a state's time left out, its channels would look like one more axis of the grid.
		if len(j[0].shape) > len(l) || a.own.Form.Times > 0 && a.like.Geometry().Channels > 1 {
			l += "c"
		}
	}
	return l
}

// addAxes gives a lone sample its axis of samples, and a lone state its axis of time.
func (a *asking) addAxes(j joined, l Layout) Layout {
	shape, trained := j.shape(l), a.own.Grid
	if a.own.Form.Times > 0 && len(shape) < len(l) {
		if a.History > 1 {
			a.fail("%s has shape %s, but the run starts from %d states of each sample, in the layout %s", j, arrays.FormatShape(shape), a.History, l)
			return l
		}
		if a.single = len(shape) == len(l)-2; a.single {
			j.insert(min(l.index('n'), l.index('t')))
			j.insert(max(l.index('n'), l.index('t')))
		} else if len(shape) == len(l)-1 {
			j.insert(l.index('t'))
		}
		return l
	}
	if a.column = l == "nx" && len(j) == 1 && len(shape) == 2 && shape[1] == 1 && trained[0] > 1; a.column {
		shape = shape[:1]
		j[0].shape = shape
	}
	if a.single = len(shape) == len(l)-1; a.single {
		j.insert(l.index('n'))
		a.single = len(j) == 1
	} else if l == "nx" && len(shape) == 2 && shape[0] == trained[0] && shape[1] < trained[0] {
		a.Doubt = fmt.Sprintf("Each of the %d rows was taken as a sample of %d nodes, though the run was trained on %[1]d nodes. "+
			"If the samples are the columns, transpose the file.", shape[0], shape[1])
	}
	return l
}

// findPoints takes those of the test set, if the run has such points and the request none.
func (a *asking) findPoints(name, role string, specs []string, dimensions, count int) {
	if a.points(name, role, specs, count); a.err != nil || len(specs) > 0 || dimensions == 0 {
		return
	}
	if a.like.Len() == 0 {
		var err error
		if a.like, err = a.testSet(); err != nil {
			a.fail("give the %s, since those of training cannot be found: %w", role, err)
		}
	}
	shared := map[string]dataset.Array{samples.Points: a.like.Points, samples.TargetPoints: a.like.TargetPoints}[name]
	if len(shared.Shape) == 2 {
		*a.array(name) = shared
	} else if !a.NoPoints {
		a.fail("each sample of this run has %s of its own: name their file too", role)
	}
}

func (a *asking) fitGrid() (err error) {
	grid := a.form.Grid()
	for axis, n := range grid {
		if n == 1 && a.own.Grid[axis] > 1 {
			return fmt.Errorf("read as %d samples on a grid of %s, it has one node along an axis that had %d in training",
				a.form.Len(), arrays.FormatShape(grid), a.own.Grid[axis])
		}
	}
	a.form.Axes, err = meshLike(a.like, grid)
	return err
}

func (a *asking) readTargets() {
	out, form := a.open(a.Targets), a.own.Form
	if out == nil {
		return
	}
	at, layout, axes := samples.Points, a.own.TargetLayout, len(a.own.Grid)
	if form.TargetGrid != nil {
		axes = len(form.TargetGrid)
	}
	if a.count(samples.TargetPoints) > 0 {
		at, layout, axes = samples.TargetPoints, layout.atPoints(), 1
	}
	layout = a.layoutFor(out, layout, axes)
	if len(out) == 1 && a.single && samples.Size(out[0].shape) == out[0].shape[0] && layout == "nx" {
		out[0].shape = out[0].shape[:1]
	}
	if len(out[0].shape) == len(layout)-1 {
		out.insert(layout.index(map[bool]byte{true: 't', false: 'n'}[form.Times > 0 && !a.single]))
	}
	if form.Times > 0 {
		a.readLater(out, layout)
		return
	}
	shape := out.shape(layout)
	switch grid, channels := layout.read(shape); {
	case grid == nil || a.count(at) > 0:
	case form.TargetGrid != nil:
		a.form.TargetGrid = grid
	case !slices.Equal(grid, a.form.Grid()):
		a.fail("comparing with %s: targets have shape %v, but inputs of shape %v need their own grid",
			out, slices.Concat([]int{shape[layout.index('n')]}, grid, []int{channels}), a.form.Inputs.Shape)
	}
	a.field(samples.Targets, out, layout, at, rules{role: "targets", nonZero: true, advice: maskAdvice})
}

func (a *asking) readLater(out joined, layout Layout) {
	const name = samples.Targets
	if a.field(name, out, layout, samples.Points, rules{role: "targets"}); a.err != nil {
		return
	}
	later := a.tables[name]
	if !slices.Equal(later.shape[2:], a.form.States.Shape[2:]) {
		a.fail("the targets in %s are states of shape %v, and the inputs' have %v", out, later.shape[2:], a.form.States.Shape[2:])
	}
	a.Later = &samples.Far{Form: dataset.Set{States: a.form.Targets}, Read: func(_ string, sample, offset int, into []float32) error { return later.read(sample, offset, into) }}
	a.form.Targets = dataset.Array{}
	delete(a.tables, name)
}

// meshLike gives a grid the coordinates of a problem's own samples, stretching those that are evenly spaced.
func meshLike(like dataset.Set, grid []int) (axes []dataset.Array, err error) {
	for i, axis := range like.Axes {
		own := like.Coordinates(0, i)
		even := func(n int) []float64 { return floats.Span(make([]float64, n), own[0], own[len(own)-1]) }
		switch {
		case len(axis.Shape) > 1:
			return nil, errors.New("each sample of this experiment has a mesh of its own: build a dataset.Set, and use Run.Predict")
		case grid[i] == len(own):
		case min(grid[i], len(own)) > 1 && floats.EqualApprox(own, even(len(own)), 1e-5):
			axis = dataset.NewArray(even(grid[i]))
		default:
			return nil, fmt.Errorf("axis %d has %d nodes, but the experiment's uneven mesh has %d", i, grid[i], len(own))
		}
		axes = append(axes, axis)
	}
	return axes, nil
}
