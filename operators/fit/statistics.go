package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

// statistics is the folder of the weights that describe the training set.
const statistics = "statistics/"

// measure gives the training set's shape, and the scales of its quantities.
func measure(train dataset.Set) map[string]dataset.Array {
	grid := train.Grid()
	shape := []float64{float64(train.Len())}
	axes, steps := make([]moments, len(grid)), make([]moments, len(grid))
	for axis, n := range grid {
		shape = append(shape, float64(n))
		for _, nodes := range coordinates(train, axis).Rows() {
			for j, x := range nodes {
				if axes[axis].add(x); j > 0 {
					steps[axis].add(math.Log(x - nodes[j-1]))
				}
			}
		}
	}
	measured := map[string]dataset.Array{statistics + "shape": dataset.NewArray(shape)}
	record := func(name string, channels []moments, noise float64) {
		mean, spread := dataset.Zeros(len(channels)), dataset.Zeros(len(channels))
		for c, m := range channels {
			mean.Values[c], spread.Values[c] = float32(m.mean), float32(m.deviation())
			if !(float64(spread.Values[c]) > noise) {
				spread.Values[c] = 1
			}
		}
		measured[statistics+name+"/mean"], measured[statistics+name+"/spread"] = mean, spread
	}
	record("field", byChannel(train.Inputs), 0)
	record("target", byChannel(train.Targets), 0)
	record("axis", axes, 0)
	record("log_step", steps, 1e-2) // the steps of a uniform mesh differ by rounding
	if train.Params.Len() > 0 {
		record("param", byChannel(train.Params), 0)
	}
	return measured
}

// moments accumulates by Welford's method, which keeps a small spread about a large mean.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(x float64) {
	m.count++
	delta := x - m.mean
	m.mean += delta / m.count
	m.squares += delta * (x - m.mean)
}

func (m *moments) deviation() float64 { return math.Sqrt(m.squares / m.count) }

func byChannel(a dataset.Array) []moments {
	channels := make([]moments, a.Shape[len(a.Shape)-1])
	for at, v := range a.Values {
		channels[at%len(channels)].add(float64(v))
	}
	return channels
}

// layout is the shape of the training data.
type layout struct {
	samples, channels, params, outputs int
	grid                               []int
}

func layoutOf(weights map[string]dataset.Array) (layout, error) {
	shape := weights[statistics+"shape"].Values
	if len(shape) < 2 {
		return layout{}, errors.New("the weights lack " + statistics + "shape: they must come from Network.Weights")
	}
	count := func(name string) int { return len(weights[statistics+name+"/mean"].Values) }
	l := layout{samples: int(shape[0]), channels: count("field"), params: count("param"), outputs: count("target")}
	for _, n := range shape[1:] {
		l.grid = append(l.grid, int(n))
	}
	return l, nil
}

// blank is a set of one sample with this layout.
func (l layout) blank() dataset.Set {
	field := func(channels int) dataset.Array {
		return dataset.Zeros(slices.Concat([]int{1}, l.grid, []int{channels})...)
	}
	set := dataset.Set{Inputs: field(l.channels), Targets: field(l.outputs)}
	if l.params > 0 {
		set.Params = dataset.Zeros(1, l.params)
	}
	return set
}

// admit reports a set that is not of the training data's kind. Its grid may be finer or coarser.
func (l layout) admit(set dataset.Set) error {
	if err := set.Check(); err != nil {
		return err
	}
	last := func(a dataset.Array) int {
		if a.Len() == 0 {
			return 0
		}
		return a.Shape[len(a.Shape)-1]
	}
	switch {
	case len(set.Grid()) != len(l.grid) || last(set.Inputs) != l.channels:
		return fmt.Errorf("inputs have shape %v, but the model was made for %d channels on a grid such as %v", set.Inputs.Shape, l.channels, l.grid)
	case last(set.Params) != l.params:
		return fmt.Errorf("samples have %d params, but the model was made for %d", last(set.Params), l.params)
	case set.Targets.Len() > 0 && last(set.Targets) != l.outputs:
		return fmt.Errorf("targets have %d channels, but the model predicts %d", last(set.Targets), l.outputs)
	}
	return nil
}
