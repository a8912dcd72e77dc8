package dataset_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/operators/dataset"
)

// elsewhere is a source that is not a Set.
type elsewhere struct{ dataset.Source }

// Each value spells its trajectory, time, node and channel.
func TestWindowsHoldTheirStatesOldestFirst(t *testing.T) {
	set := dataset.Set{States: dataset.Zeros(3, 6, 2, 2), Params: dataset.NewArray([]float64{7, 8, 9}, 3, 1), History: 3}
	for at := range set.States.Values {
		set.States.Values[at] = float32(at/24*1000 + at/4%6*100 + at/2%2*10 + at%2)
	}
	for _, source := range []dataset.Source{set, elsewhere{set}} {
		pairs, err := dataset.Windows(source, 2)
		if err != nil || pairs.Len() != 3*2 {
			t.Fatal(pairs, err)
		}
		got, err := pairs.Batch(5, 0)
		if err != nil || got.Check() != nil || !slices.Equal(got.Params.Values, []float32{9, 7}) ||
			!slices.Equal(got.Inputs.At(0, 1).Values, []float32{2110, 2111, 2210, 2211, 2310, 2311}) ||
			!slices.Equal(got.Targets.At(0, 0).Values, []float32{2400, 2401, 2500, 2501}) || got.Targets.At(1).Values[0] != 300 {
			t.Errorf("got %v, %v and %v (%v)", got.Inputs.Values, got.Targets.Values, got.Params.Values, err)
		}
	}
	if _, err := dataset.Windows(set, 4); err == nil || !strings.Contains(err.Error(), "6 states, too few") {
		t.Errorf("got %v", err)
	}
}

func TestCheckNamesFaultsOfPlaces(t *testing.T) {
	zeros, nan := dataset.Zeros, math.NaN()
	padded := dataset.NewArray([]float64{0, 0, nan, nan}, 1, 2, 2)
	for want, set := range map[string]dataset.Set{
		"unless TargetGrid":     {Inputs: zeros(2, 10, 1), Targets: zeros(2, 32, 1)},
		"on [16] nodes":         {Inputs: zeros(2, 10, 1), Targets: zeros(2, 32, 1), TargetGrid: []int{16}},
		"there are 9 points":    {Inputs: zeros(2, 10, 1), Points: zeros(9, 2)},
		"[2, points, d]":        {Inputs: zeros(2, 10, 1), Points: zeros(3, 10, 2)},
		"both Axes and points":  {Inputs: zeros(2, 2, 1), TargetPoints: zeros(3, 1), Axes: []dataset.Array{dataset.NewArray([]float64{0, 1})}},
		"leave out Inputs":      {Inputs: zeros(2, 10, 1), States: zeros(2, 3, 10, 1)},
		"[samples, time, grid":  {States: zeros(2, 3, 10)},
		"absent points NaN too": {Inputs: zeros(1, 2, 1), Points: padded},
		"or all NaN":            {Inputs: zeros(1, 2, 1), Points: dataset.NewArray([]float64{0, 0, 1, nan}, 1, 2, 2)},
		"inputs hold NaN":       {Inputs: dataset.NewArray([]float64{nan, nan}, 1, 2, 1), Points: padded},
		"inputs hold +Inf":      {Inputs: dataset.NewArray([]float64{math.Inf(1), nan}, 1, 2, 1), Missing: true},
	} {
		if err := set.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
