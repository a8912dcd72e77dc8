package fit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

// layout is the shape of the training data.
type layout struct {
	dataset.Geometry
	samples int
}

func layoutOf(weights map[string]dataset.Array) (layout, error) {
	shape := weights[statistics+"shape"].Values
	if len(shape) < 2 {
		return layout{}, errors.New("the weights lack " + statistics + "shape: they must come from Network.Weights")
	}
	count := func(name string) int { return len(weights[statistics+name+"/mean"].Values) }
	l := layout{samples: int(shape[0]), Geometry: dataset.Geometry{Channels: count("field"), Params: count("param"), Outputs: count("target")}}
	for _, n := range shape[1:] {
		l.Grid = append(l.Grid, int(n))
	}
	return l, nil
}

// blank is a set of one sample with this layout.
func (l layout) blank() dataset.Set {
	field := func(channels int) dataset.Array {
		return dataset.Zeros(slices.Concat([]int{1}, l.Grid, []int{channels})...)
	}
	set := dataset.Set{Inputs: field(l.Channels), Targets: field(l.Outputs)}
	if l.Params > 0 {
		set.Params = dataset.Zeros(1, l.Params)
	}
	return set
}

// admit reports a set that is not of the training data's kind. Its grid may be finer or coarser.
func (l layout) admit(set dataset.Set) error {
	if err := set.Check(); err != nil {
		return err
	}
	switch g := set.Geometry(); {
	case len(g.Grid) != len(l.Grid) || g.Channels != l.Channels:
		return fmt.Errorf("inputs have shape %v, but the model was made for %d channels on a grid such as %v", set.Inputs.Shape, l.Channels, l.Grid)
	case g.Params != l.Params:
		return fmt.Errorf("samples have %d params, but the model was made for %d", g.Params, l.Params)
	case g.Outputs > 0 && g.Outputs != l.Outputs:
		return fmt.Errorf("targets have %d channels, but the model predicts %d", g.Outputs, l.Outputs)
	}
	return nil
}
