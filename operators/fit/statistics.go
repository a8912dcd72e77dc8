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

// Unfamiliar says in what way a set's inputs lie far outside those of training, where
// predictions mean little. It is empty when they do not. Wrong units are the usual cause.
func (n *Network) Unfamiliar(set dataset.Set) (string, error) {
	if err := n.layout.admit(set); err != nil {
		return "", err
	}
	type quantity struct {
		name, scale string
		values      dataset.Array
		first       int     // its first channel in the scale
		most        float64 // root mean square, in standard deviations
	}
	quantities := []quantity{{"input channel", "field", set.Inputs, 0, 10}, {"param", "param", set.Params, 0, 5}}
	for axis := range set.Grid() {
		x := coordinates(set, axis)
		x.Shape = append(slices.Clone(x.Shape), 1)
		quantities = append(quantities, quantity{"the coordinate of axis", "axis", x, axis, 3})
	}
	for _, q := range quantities {
		if q.values.Len() == 0 {
			continue
		}
		mean, fault := n.weight(statistics + q.scale + "/mean")
		spread, err := n.weight(statistics + q.scale + "/spread")
		if err := errors.Join(fault, err); err != nil {
			return "", err
		}
		for i := range q.values.Len() {
			for c, m := range byChannel(q.values.At(i)) {
				c += q.first
				if far := math.Hypot(m.mean-float64(mean.Values[c]), m.deviation()) / float64(spread.Values[c]); far > q.most {
					return fmt.Sprintf("In sample %d, %s %d lies %.2g standard deviations from its mean in training, %.3g: "+
						"predictions so far outside the training data mean little. Check the units.", i, q.name, c, far, mean.Values[c]), nil
				}
			}
		}
	}
	return "", nil
}
