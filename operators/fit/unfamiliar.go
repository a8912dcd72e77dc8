package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

const meansLittle = "predictions so far outside the training data mean little. Check the units."

// Unfamiliar says in what way a set's inputs lie far outside those of training, where
// predictions mean little. It is empty when they do not. Wrong units are the usual cause.
func (n *Network) Unfamiliar(set dataset.Set) (text string, err error) {
	if set.States.Len() > 0 {
		if set, err = n.firstStates(set); err != nil {
			return "", err
		}
	}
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
	for axis := 0; set.Points.Len() == 0 && axis < len(set.Grid()); axis++ {
		x := coordinates(set, axis)
		x.Shape = append(slices.Clone(x.Shape), 1)
		quantities = append(quantities, quantity{"the coordinate of axis", "axis", x, axis, 3})
	}
	for _, q := range quantities {
		if q.values.Len() == 0 {
			continue
		}
		mean, spread, err := n.scaleOf(q.scale)
		if err != nil {
			return "", err
		}
		for i := range q.values.Len() {
			channels := make([]moments, q.values.Shape[len(q.values.Shape)-1])
			addChannels(channels, q.values.At(i).Values)
			for c, m := range channels {
				c += q.first
				if far := math.Hypot(m.mean-mean[c], m.deviation()) / spread[c]; far > q.most {
					return fmt.Sprintf("In sample %d, %s %d lies %.2g standard deviations from its mean in training, %.3g: %s", i, q.name, c, far, mean[c], meansLittle), nil
				}
			}
		}
	}
	return n.unfamiliarPoints(withField(set, n.layout.Grid))
}

func (n *Network) scaleOf(name string) (mean, spread []float64, err error) {
	first, fault := n.weight(statistics + name + "/mean")
	second, err := n.weight(statistics + name + "/spread")
	return first.Floats(), second.Floats(), errors.Join(fault, err)
}

// unfamiliarPoints finds points well outside the training points' box, or inputs that fill only a corner of it.
func (n *Network) unfamiliarPoints(set dataset.Set) (string, error) {
	for side, points := range []dataset.Array{set.Points, set.TargetPoints} {
		var c cloud
		if c.add(points); c.low == nil {
			continue
		}
		low, span := make([]float64, len(c.low)), slices.Repeat([]float64{1}, len(c.low))
		for known := range side + 1 {
			if n.layout.anchors[known] > 0 && (known == side || n.layout.anchors[side] == 0) {
				var err error
				if low, span, err = n.scaleOf(pointSides[known]); err != nil {
					return "", err
				}
			}
		}
		widest := 0.0
		for i := range low {
			from, to := (float64(c.low[i])-low[i])/span[i], (float64(c.high[i])-low[i])/span[i]
			widest = max(widest, to-from)
			if huddled := side == 0 && n.layout.TargetGrid == nil && !n.layout.bare && c.each > 1 && i == len(low)-1 && widest < 0.2; from < -0.1 || to > 1.1 || huddled {
				return fmt.Sprintf("Coordinate %d of the %s runs from %.3g to %.3g, and that of training from %.3g to %.3g: %s",
					i, []string{"points", "target points"}[side], c.low[i], c.high[i], low[i], low[i]+span[i], meansLittle), nil
			}
		}
	}
	return "", nil
}
