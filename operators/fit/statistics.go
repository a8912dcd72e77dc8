package fit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/oplab/oplab/operators/dataset"
)

// statistics is the folder of the weights that describe the training set.
const statistics = "statistics/"

// survey is what one pass over the training samples finds.
type survey struct {
	layout
	field, target, change, param, nodes, steps []moments
	clouds                                     [2]cloud
	// targetGaps says that targets had missing values, and notRelative why one has no relative error.
	targetGaps  bool
	notRelative error
	unlabelled  []uint32
}

func newSurvey(train dataset.Source) (*survey, error) {
	pairs, err := dataset.Windows(train, 1)
	if set, held := train.(dataset.Set); held {
		err = cmp.Or(checkWithTargets(set), err)
	}
	if err != nil {
		return nil, err
	}
	v := &survey{layout: layout{Geometry: pairs.Geometry(), samples: pairs.Len()}}
	if v.samples == 0 || v.Outputs == 0 {
		return nil, errors.New("it has no targets")
	}
	if train.Geometry().Times == 0 {
		v.History = 0 // pairs that were cut already are plain pairs
	}
	if v.bare = v.Grid == nil; v.bare {
		v.Grid, v.Dimensions, v.Channels, v.TargetGrid, v.TargetDimensions = v.TargetGrid, v.TargetDimensions, 1, nil, 0
	}
	v.field, v.target, v.change, v.param = make([]moments, v.Channels), make([]moments, v.Outputs), make([]moments, v.Outputs), make([]moments, v.Params)
	v.nodes, v.steps = make([]moments, v.axes()), make([]moments, v.axes())
	return v, dataset.Walk(train, v.add)
}

func (v *survey) add(first int, chunk dataset.Set) error {
	for i := range chunk.Len() {
		if chunk.Missing && chunk.Targets.Len() > 0 && !slices.ContainsFunc(chunk.Targets.At(i).Values, func(v float32) bool { return !isNaN(v) }) {
			v.unlabelled = append(v.unlabelled, uint32(first+i))
		} else if v.notRelative == nil {
			v.notRelative = checkTargetSize(chunk, i, first+i)
		}
	}
	chunk = withField(chunk, nil)
	var both sync.WaitGroup
	defer both.Wait()
	if chunk.States.Len() > 0 {
		both.Go(func() { addChanges(v.change, chunk.States) })
		chunk.Inputs, chunk.Targets = chunk.States, chunk.States
	} else {
		both.Go(func() { addChannels(v.field, chunk.Inputs.Values) })
	}
	addChannels(v.target, chunk.Targets.Values)
	addChannels(v.param, chunk.Params.Values)
	targetPoints := chunk.TargetPoints
	if v.TargetGrid == nil {
		targetPoints = chunk.Points
	}
	for i := 0; chunk.Missing && i < chunk.Len(); i++ {
		v.gaps, v.targetGaps = v.gaps || hasGaps(chunk.Inputs, chunk.Points, i), v.targetGaps || hasGaps(chunk.Targets, targetPoints, i)
	}
	for i, points := range []dataset.Array{chunk.Points, chunk.TargetPoints} {
		if first == 0 || len(points.Shape) == 3 {
			v.clouds[i].add(points)
		}
	}
	if v.Dimensions > 0 {
		addChannels(v.nodes, chunk.Points.Values)
		return nil
	}
	for axis := range v.Grid {
		if first > 0 && (chunk.Axes == nil || len(chunk.Axes[axis].Shape) == 1) {
			continue
		}
		for _, nodes := range coordinates(chunk, axis).Rows() {
			for j, x := range nodes {
				if v.nodes[axis].add(x); j > 0 {
					v.steps[axis].add(math.Log(x - nodes[j-1]))
				}
			}
		}
	}
	return nil
}

// hasGaps reports NaN in a sample's values, other than at its absent points.
func hasGaps(values, points dataset.Array, sample int) bool {
	channels := values.Shape[len(values.Shape)-1]
	for at, v := range values.At(sample).Values {
		if isNaN(v) && (len(points.Shape) != 3 || !isNaN(points.Values[(sample*points.Shape[1]+at/channels%points.Shape[1])*points.Shape[2]])) {
			return true
		}
	}
	return false
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

// weights are the training set's shape, and the scales of its quantities.
func (v *survey) weights() (map[string]dataset.Array, error) {
	shape := []float64{float64(v.samples)}
	for _, n := range v.Grid {
		shape = append(shape, float64(n))
	}
	measured := map[string]dataset.Array{statistics + "shape": dataset.NewArray(shape)}
	if form := v.form(); slices.Max(form) > 0 {
		measured[formName] = dataset.NewArray(form)
	}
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
	if v.History > 0 {
		v.field = slices.Repeat(v.target, v.History)
		record("change", v.change, 0)
		for c, m := range v.change { // a channel that never changes, such as a coefficient, should stay
			if m.squares == 0 {
				measured[statistics+"change/spread"].Values[c] = float32(1e-7 * cmp.Or(math.Hypot(v.target[c].mean, v.target[c].deviation()), 1))
			}
		}
	}
	record("field", v.field, 0)
	record("target", v.target, 0)
	record("axis", v.nodes, 0)
	record("log_step", v.steps, 1e-2) // the steps of a uniform mesh differ by rounding
	if v.Params > 0 {
		record("param", v.param, 0)
	}
	if c := slices.IndexFunc(v.target, func(m moments) bool { return m.count == 0 }); c >= 0 {
		return nil, fmt.Errorf("target channel %d is missing everywhere: leave it out", c)
	}
	boxes, err := v.boxes()
	maps.Copy(measured, boxes)
	return measured, cmp.Or(err, checkScales(measured))
}

// moments accumulates by Welford's method, which keeps a small spread about a large mean. It passes over NaN.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(x float64) {
	if math.IsNaN(x) {
		return
	}
	m.count++
	delta := x - m.mean
	m.mean += delta / m.count
	m.squares += delta * (x - m.mean)
}

func (m *moments) deviation() float64 { return math.Sqrt(m.squares / m.count) }

func addChannels(channels []moments, values []float32) {
	for c, m := range channels {
		for at := c; at < len(values); at += len(channels) {
			m.add(float64(values[at]))
		}
		channels[c] = m
	}
}

// addChanges adds the differences between successive states.
func addChanges(channels []moments, states dataset.Array) {
	for sample := range states.Len() {
		values := states.At(sample).Values
		step := len(values) / states.Shape[1]
		for c, m := range channels {
			for at := step + c; at < len(values); at += len(channels) {
				m.add(float64(values[at]) - float64(values[at-step]))
			}
			channels[c] = m
		}
	}
}
