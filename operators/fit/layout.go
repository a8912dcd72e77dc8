package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

// layout is the form of the training pairs. Its History is 0 unless they come from trajectories.
type layout struct {
	dataset.Geometry
	samples int
	// gaps says that inputs had missing values. With bare, the data had params alone, and the model gets a field of zeros.
	gaps, bare bool
	// anchors counts those of the points, and of the target points.
	anchors [2]int
}

// formName holds what sets a layout apart from pairs on one grid, which have no such weight.
const formName = statistics + "form"

// form lists History, gaps, bare, Dimensions, TargetDimensions, and then TargetGrid.
func (l layout) form() []float64 {
	flag := map[bool]float64{true: 1}
	form := []float64{float64(l.History), flag[l.gaps], flag[l.bare], float64(l.Dimensions), float64(l.TargetDimensions)}
	for _, n := range l.TargetGrid {
		form = append(form, float64(n))
	}
	return form
}

func layoutOf(weights map[string]dataset.Array) (layout, error) {
	whole := func(name string) (numbers []int) {
		for _, n := range weights[name].Values {
			numbers = append(numbers, int(n))
		}
		return numbers
	}
	shape, form := whole(statistics+"shape"), whole(formName)
	if len(shape) < 2 || form != nil && len(form) < 5 {
		return layout{}, errors.New("the weights lack " + statistics + "shape: they must come from Network.Weights")
	}
	count := func(name string) int { return len(weights[statistics+name+"/mean"].Values) }
	l := layout{samples: shape[0], Geometry: dataset.Geometry{Grid: shape[1:], Channels: count("field"), Params: count("param"), Outputs: count("target")}}
	if form != nil {
		l.History, l.gaps, l.bare, l.Dimensions, l.TargetDimensions = form[0], form[1] == 1, form[2] == 1, form[3], form[4]
		l.TargetGrid = append([]int(nil), form[5:]...)
	}
	for i, side := range pointSides {
		l.anchors[i] = weights[statistics+side+"/anchors"].Len()
	}
	return l, nil
}

// axes is the number of coordinates of an input's node.
func (l layout) axes() int {
	if l.Dimensions > 0 {
		return l.Dimensions
	}
	return len(l.Grid)
}

// blank is a batch of one sample with this layout.
func (l layout) blank() bundle {
	field := func(grid []int, channels int) dataset.Array {
		return dataset.Zeros(slices.Concat([]int{1}, grid, []int{channels})...)
	}
	set := dataset.Set{Inputs: field(l.Grid, l.Channels), Targets: field(l.OutputGrid(), l.Outputs), TargetGrid: l.TargetGrid}
	if l.Params > 0 {
		set.Params = dataset.Zeros(1, l.Params)
	}
	if l.Dimensions > 0 {
		set.Points = dataset.Zeros(l.Grid[0], l.Dimensions)
	}
	if l.TargetDimensions > 0 {
		set.TargetPoints, set.TargetGrid = dataset.Zeros(l.TargetGrid[0], l.TargetDimensions), nil
	}
	return l.bundle(set)
}

// withField gives params alone a field of zeros where their targets lie, or else on the trained grid.
func withField(set dataset.Set, trained []int) dataset.Set {
	if set.Grid() != nil {
		return set
	}
	if grid := set.Geometry().TargetGrid; grid != nil {
		trained = grid
	}
	set.Inputs = dataset.Zeros(slices.Concat([]int{set.Len()}, trained, []int{1})...)
	set.Points, set.TargetPoints, set.TargetGrid = set.TargetPoints, dataset.Array{}, nil
	return set
}

// admit reports a set that is not of the training data's kind. Its grid may be finer or coarser, and its points others.
func (l layout) admit(set dataset.Set) error {
	if err := set.Check(); err != nil {
		return err
	}
	if set.States.Len() > 0 {
		return errors.New("the set holds trajectories: use Rollout, or cut them into pairs with dataset.Windows")
	}
	if err := l.admitForm(set.Geometry()); err != nil {
		return err
	}
	return l.admitGaps(set, 0)
}

// admitGaps counts the set's samples from first.
func (l layout) admitGaps(set dataset.Set, first int) error {
	for i := 0; set.Missing && !l.gaps && i < set.Len(); i++ {
		for _, values := range []dataset.Array{set.Inputs, set.States} {
			if values.Len() > 0 && hasGaps(values, set.Points, i) {
				return fmt.Errorf("the input of sample %d has missing values, but no training input had, so the model cannot tell what they mean: fill them in", first+i)
			}
		}
	}
	return nil
}

// admitScored is admitSource for samples whose errors are wanted. It reads them all, and gives them as pairs.
func (l layout) admitScored(source dataset.Source) (dataset.Source, error) {
	if set, held := source.(dataset.Set); held {
		if err := checkWithTargets(set); err != nil {
			return nil, err
		}
	}
	err := dataset.Walk(source, func(first int, chunk dataset.Set) error {
		return cmp.Or(checkTargetSizes(chunk, first), l.admitGaps(chunk, first))
	})
	if err = cmp.Or(err, l.admitSource(source)); err != nil {
		return nil, err
	}
	return dataset.Windows(source, 1)
}

// admitSource is admit for pairs or trajectories, wherever they are kept. Only those in memory have their values checked.
func (l layout) admitSource(source dataset.Source) error {
	set, held := source.(dataset.Set)
	if held && set.States.Len() == 0 {
		return l.admit(set)
	}
	if g := source.Geometry(); g.Times > 0 && g.History != l.History {
		return fmt.Errorf("the trajectories have a History of %d, but the model was made for %d", g.History, l.History)
	}
	pairs, err := dataset.Windows(source, 1)
	if err != nil {
		return err
	}
	return l.admitForm(pairs.Geometry())
}

func (l layout) admitForm(g dataset.Geometry) error {
	if l.bare != (g.Grid == nil) {
		return fmt.Errorf("the model was made for %s", map[bool]string{true: "params alone: leave out the inputs", false: "inputs, and there are none"}[l.bare])
	}
	if l.bare {
		if g.Grid, g.Dimensions, g.Channels, g.TargetGrid, g.TargetDimensions = g.TargetGrid, g.TargetDimensions, 1, nil, 0; g.Grid == nil {
			g.Grid = l.Grid
		}
	}
	where := func(dimensions int, grid []int) string {
		if dimensions > 0 {
			return fmt.Sprintf("at points with %d coordinates", dimensions)
		}
		return fmt.Sprintf("on a grid such as %v", grid)
	}
	switch {
	case g.Dimensions != l.Dimensions:
		return fmt.Errorf("the samples lie %s, but the model was made for those %s", where(g.Dimensions, g.Grid), where(l.Dimensions, l.Grid))
	case len(g.Grid) != len(l.Grid) || g.Channels != l.Channels:
		return fmt.Errorf("inputs have shape %v after their samples, but the model was made for %d channels %s", append(g.Grid, g.Channels), l.Channels, where(l.Dimensions, l.Grid))
	case g.Params != l.Params:
		return fmt.Errorf("samples have %d params, but the model was made for %d", g.Params, l.Params)
	case g.Outputs > 0 && g.Outputs != l.Outputs:
		return fmt.Errorf("targets have %d channels, but the model predicts %d", g.Outputs, l.Outputs)
	case l.TargetDimensions > 0 && g.TargetDimensions == 0 && g.Dimensions != l.TargetDimensions:
		return fmt.Errorf("the model predicts %s, and the set has no TargetPoints", where(l.TargetDimensions, nil))
	case g.TargetGrid == nil && g.Outputs > 0 && l.TargetGrid != nil && l.TargetDimensions == 0:
		return fmt.Errorf("the model predicts on a grid of its own, such as %v: give the set its targets' TargetGrid", l.TargetGrid)
	case g.TargetGrid == nil:
	case l.History > 0:
		return errors.New("a model of trajectories predicts at its states' own nodes: leave out the target points")
	case g.TargetDimensions == 0 && (l.TargetDimensions > 0 || len(g.TargetGrid) != len(l.TargetGrid)):
		return fmt.Errorf("targets lie on a grid of their own, %v, but the model was not made for one of %d axes", g.TargetGrid, len(g.TargetGrid))
	case g.TargetDimensions > 0 && g.TargetDimensions != l.targetAxes():
		return fmt.Errorf("the target points have %d coordinates, but the model's outputs have %d", g.TargetDimensions, l.targetAxes())
	}
	return nil
}

// targetAxes is the number of coordinates of an output's node.
func (l layout) targetAxes() int {
	switch {
	case l.TargetDimensions > 0:
		return l.TargetDimensions
	case l.TargetGrid != nil:
		return len(l.TargetGrid)
	}
	return l.axes()
}

// nodesOf is the size of a sample's larger side.
func nodesOf(g dataset.Geometry) int {
	return max(shapeSize(g.Grid), shapeSize(g.TargetGrid))
}

func shapeSize(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}
