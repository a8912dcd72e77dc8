package dataset_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oplab/oplab/operators/dataset"
)

// numbered has a 3×2 grid whose first axis differs between samples. A sample's param is its number.
func numbered(samples int) dataset.Set {
	return dataset.Set{Inputs: counting(samples, 3, 2, 1), Params: counting(samples, 1), Targets: counting(samples, 3, 2, 2),
		Axes: []dataset.Array{counting(samples, 3), counting(2)}}
}

func TestSplitDealsEachWholeSampleOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 8)
		train, validation, test, seed := size.Draw(t, "train"), size.Draw(t, "validation"), size.Draw(t, "test"), rapid.Uint64().Draw(t, "seed")
		set := numbered(train + validation + test)
		data, err := set.Split(validation, test, seed)
		if err != nil || data.Train.Len() != train || data.Validation.Len() != validation || data.Test.Len() != test {
			t.Fatalf("got %v (%v)", data, err)
		}
		var seen []float32
		for _, part := range []dataset.Set{data.Train, data.Validation, data.Test} {
			if err := part.Check(); err != nil {
				t.Fatal(err)
			}
			for i, number := range part.Params.Values {
				if part.Inputs.At(i).Values[0] != 6*number || part.Targets.At(i).Values[0] != 12*number ||
					part.Coordinates(i, 0)[0] != 3*float64(number) || !slices.Equal(part.Coordinates(i, 1), []float64{0, 1}) {
					t.Fatalf("sample %g is mixed with another", number)
				}
				seen = append(seen, number)
			}
		}
		if slices.Sort(seen); !slices.Equal(seen, set.Params.Values) {
			t.Errorf("the parts hold the samples %v", seen)
		}
		if again, _ := set.Split(validation, test, seed); !reflect.DeepEqual(again, data) {
			t.Error("one seed gave two splits")
		}
	})
}

func TestSplitDependsOnItsSeed(t *testing.T) {
	first, _ := numbered(30).Split(5, 5, 1)
	if second, _ := numbered(30).Split(5, 5, 2); reflect.DeepEqual(first, second) {
		t.Error("two seeds gave one split")
	}
}

func TestSplitLeavesNoPartEmpty(t *testing.T) {
	for _, sizes := range [][2]int{{0, 1}, {1, -1}, {2, 3}, {math.MaxInt, 2}} {
		if _, err := numbered(5).Split(sizes[0], sizes[1], 1); err == nil || !strings.Contains(err.Error(), "samples of 5") {
			t.Errorf("%v: got %v", sizes, err)
		}
	}
}

func TestHeadKeepsOptionalPartsEmpty(t *testing.T) {
	set := dataset.Set{Inputs: counting(3, 5, 1)}
	for n, want := range map[int]int{-1: 0, 2: 2, 9: 3} {
		if head := set.Head(n); head.Len() != want || head.Params.Shape != nil || head.Targets.Shape != nil || head.Axes != nil {
			t.Errorf("Head(%d) is %v", n, head)
		}
	}
}

func TestCheckNamesTheFault(t *testing.T) {
	for want, spoil := range map[string]func(s *dataset.Set){
		"inputs have shape [4 3]":                        func(s *dataset.Set) { s.Inputs = counting(4, 3) },
		"inputs have shape [4 0 1]":                      func(s *dataset.Set) { s.Inputs = counting(4, 0, 1) },
		"inputs have shape [4 -3 -2 1]":                  func(s *dataset.Set) { s.Inputs.Shape = []int{4, -3, -2, 1} },
		"inputs hold 23 values":                          func(s *dataset.Set) { s.Inputs.Values = s.Inputs.Values[1:] },
		"inputs hold NaN in sample 2":                    func(s *dataset.Set) { s.Inputs.Values[13] = float32(math.NaN()) },
		"params have shape [4]":                          func(s *dataset.Set) { s.Params = counting(4) },
		"params hold 4 values":                           func(s *dataset.Set) { s.Params.Shape = nil },
		"targets have shape [4 2 3 1]":                   func(s *dataset.Set) { s.Targets = counting(4, 2, 3, 1) },
		"targets have shape [4 3 2 0]":                   func(s *dataset.Set) { s.Targets = counting(4, 3, 2, 0) },
		"targets hold -Inf in sample 0":                  func(s *dataset.Set) { s.Targets.Values[0] = float32(math.Inf(-1)) },
		"coordinates for 1 axes":                         func(s *dataset.Set) { s.Axes = s.Axes[:1] },
		"axis 1 have shape [3]: it must be [2] or [4 2]": func(s *dataset.Set) { s.Axes[1] = counting(3) },
		"must rise, but node 2 of sample 1":              func(s *dataset.Set) { s.Axes[0].Values[5] = 4 },
	} {
		set := numbered(4)
		spoil(&set)
		if err := set.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleSet_Split() {
	set := dataset.Set{Inputs: dataset.Zeros(100, 5, 1), Targets: dataset.Zeros(100, 5, 2)}
	data, err := set.Split(10, 20, 1)
	fmt.Println(data.Train.Targets, data.Test.Coordinates(0, 0), err)
	// Output: array of shape [70 5 2] [0 0.25 0.5 0.75 1] <nil>
}
