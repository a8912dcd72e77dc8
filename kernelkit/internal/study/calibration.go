package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// A value's score is |truth − mean|/(spread + floor), and its interval is mean ± factor·(spread + floor).
// The floor keeps a width where members agree. It comes from training inputs, so that scores are fixed before validation data are seen.
const (
	floorShare   = 0.5 // of the mean spread
	floorSamples = 256
	floorValues  = 1 << 22
)

// calibration serves every level.
type calibration struct {
	Channels []channelCalibration
	// Grid is that of the validation inputs.
	Grid []int
	// TestError is that of the members' mean.
	TestError float64
	Warnings  []string
}

type channelCalibration struct {
	Floor            float64
	Validation, Test distribution
	// Plain has the test set's scores with no floor, and Scale its mean of spread + floor.
	Plain distribution
	Scale float64
}

// ensembleKey has each member's id, and a hash of its weights.
type ensembleKey struct{ Members, Weights []string }

func (ensembleKey) Revision() int { return 1 }

func init() { setting.Name(ensembleKey{}, "lab.ensembleKey") }

func storedCalibration(ctx context.Context, members []*Run) (c calibration, err error) {
	l := members[0].Lab
	members = slices.SortedFunc(slices.Values(members), func(a, b *Run) int { return cmp.Compare(a.ID, b.ID) })
	var key ensembleKey
	for _, run := range members {
		alone, err := runs.Analysis[calibration](run, ensembleKey{}, "", "")
		if err != nil {
			return c, err
		}
		key.Members, key.Weights = append(key.Members, run.ID), append(key.Weights, alone.Key.ID)
	}
	label := fmt.Sprintf("error bars from %d runs", len(members))
	kept, err := runs.Analysis[calibration](members[0], key, label, "calibration")
	if err != nil {
		return c, err
	}
	kept.Label = label
	return kept.Get(ctx, l.Store, func(c *calibration, _ func() error) error { return c.measure(ctx, l, members) })
}

func (c *calibration) measure(ctx context.Context, l runs.Lab, members []*Run) error {
	data, err := l.Sources(ctx, members[0].Experiment)
	if err != nil {
		return err
	}
	bar := l.Progress("calibrating", data.Validation.Len()+data.Test.Len())
	defer bar.Done()
	if err := c.findFloors(ctx, members, data.Train); err != nil {
		return err
	}
	c.Grid = data.Validation.Geometry().Grid
	validation, err := c.score(ctx, members, "validation", data.Validation, bar.Set)
	if err != nil {
		return err
	}
	test, err := c.score(ctx, members, "test", data.Test, func(more int) { bar.Set(data.Validation.Len() + more) })
	if err != nil {
		return err
	}
	for i := range c.Channels {
		channel, tested := &c.Channels[i], test.channels[i]
		if tested.scores.pairs == 0 {
			return fmt.Errorf("the test set has no known value of channel %d, so its coverage cannot be measured", i)
		}
		channel.Validation, channel.Test, channel.Plain = validation.channels[i].scores.distribution(), tested.scores.distribution(), tested.plain.distribution()
		channel.Scale = tested.scale / float64(tested.scores.pairs)
	}
	c.TestError = test.errors.Mean()
	if doubt := (Ensemble{calibration: *c}).Doubt(data.Test.Geometry()); doubt != "" {
		c.Warnings = append(c.Warnings, "The test inputs "+doubt+".")
	}
	return nil
}

func (c *calibration) findFloors(ctx context.Context, members []*Run, train dataset.Source) error {
	pairs, err := dataset.Windows(train, 1)
	if err != nil {
		return err
	}
	rows := make([]int, min(pairs.Len(), floorSamples, floorValues/pairs.Geometry().Values()+1))
	for i := range rows {
		rows[i] = i * pairs.Len() / len(rows)
	}
	some, err := pairs.Batch(rows...)
	if err != nil {
		return err
	}
	mean, spread, err := moments(ctx, members, some)
	if spread == nil {
		return err
	}
	c.Channels = make([]channelCalibration, pairs.Geometry().Outputs)
	differ := false
	for i := range c.Channels {
		var spreads, sizes, count float64
		for at := i; at < len(spread); at += len(c.Channels) {
			if !math.IsNaN(spread[at]) && !math.IsNaN(float64(some.Targets.Values[at])) {
				spreads, sizes, count = spreads+spread[at], sizes+math.Abs(float64(mean.Values[at])), count+1
			}
		}
		// A channel in which members agree throughout gets intervals of one width.
		c.Channels[i].Floor, differ = cmp.Or(floorShare*spreads, sizes, count, 1)/max(count, 1), differ || spreads > 0
	}
	if !differ {
		return errors.New("the members predict exactly alike, so they have no spread: their model must draw its first weights or its batches from the seed")
	}
	return nil
}

// scored is what one part of the data says of an ensemble.
type scored struct {
	channels []scoredChannel
	errors   runs.Tally
}

type scoredChannel struct {
	scores, plain histogram
	scale         float64 // the sum over pairs of their mean spread + floor
}

// score walks through a part, and through its trajectories one step at a time.
func (c *calibration) score(ctx context.Context, members []*Run, part string, source dataset.Source, progress func(int)) (s scored, err error) {
	pairs, err := dataset.Windows(source, 1)
	if err != nil {
		return s, err
	}
	s.channels = make([]scoredChannel, len(c.Channels))
	steps, warned := pairs.Len()/source.Len(), false
	err = dataset.Walk(pairs, func(first int, chunk dataset.Set) error {
		mean, spread, err := moments(ctx, members, chunk)
		switch {
		case spread == nil:
			return err
		case !slices.Equal(mean.Shape, chunk.Targets.Shape):
			return fmt.Errorf("the members predict the shape %v, but the targets have %v", mean.Shape, chunk.Targets.Shape)
		case errors.Is(err, fit.ErrUnconverged) && !warned:
			c.Warnings, warned = append(c.Warnings, fmt.Sprintf("On the %s set, %v.", part, err)), true
		}
		size := len(spread) / chunk.Len()
		for i := range chunk.Len() {
			s.errors.Add(mean.At(i), chunk.Targets.At(i))
			for at := range s.channels {
				if !s.channels[at].add((first+i)/steps, at, c.Channels, chunk.Targets.At(i).Values, mean.At(i).Values, spread[i*size:]) {
					return fmt.Errorf("a member's prediction of sample %d is not finite", (first+i)/steps)
				}
			}
		}
		progress((first + chunk.Len()) / steps)
		return nil
	})
	if err != nil {
		return s, fmt.Errorf("the %s set: %w", part, err)
	}
	return s, nil
}

// add counts the known values of channel c in one pair, which together weigh 1. It reports whether all were predicted.
func (s *scoredChannel) add(sample, c int, channels []channelCalibration, truth, mean []float32, spread []float64) (finite bool) {
	var scores, plain []float64
	var scale float64
	for at := c; at < len(truth); at += len(channels) {
		miss := math.Abs(float64(truth[at]) - float64(mean[at]))
		switch {
		case math.IsNaN(float64(truth[at])):
			continue
		case math.IsNaN(spread[at]) || math.IsInf(spread[at], 0):
			return false
		case miss == 0:
			plain = append(plain, 0)
		default:
			plain = append(plain, miss/spread[at])
		}
		scores, scale = append(scores, miss/(spread[at]+channels[c].Floor)), scale+spread[at]+channels[c].Floor
	}
	s.scores.add(sample, scores)
	s.plain.add(sample, plain)
	s.scale += scale / float64(max(len(scores), 1))
	return true
}
