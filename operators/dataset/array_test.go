package dataset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oplab/oplab/operators/dataset"
)

// counting is an array whose values are their own row-major places.
func counting(shape ...int) dataset.Array {
	a := dataset.Zeros(shape...)
	for i := range a.Values {
		a.Values[i] = float32(i)
	}
	return a
}

func TestEveryViewFindsTheRowMajorEntry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 5), 2, 4).Draw(t, "shape")
		a, index, place := counting(shape...), []int{}, 0
		for _, n := range shape {
			i := rapid.IntRange(0, n-1).Draw(t, "index")
			index, place = append(index, i), place*n+i
		}
		last, row := len(shape)-1, len(a.Values)/shape[0]
		for name, got := range map[string]float64{
			"At":       a.At(index...).Floats()[0],
			"Channel":  a.Channel(index[last]).At(index[:last]...).Floats()[0],
			"Pick":     a.Pick(0, index[0]).At(1).At(index[1:]...).Floats()[0],
			"Rows":     a.Rows()[index[0]][place%row],
			"NewArray": dataset.NewArray(a.Floats(), shape...).At(index...).Floats()[0],
		} {
			if got != float64(place) {
				t.Errorf("%s finds entry %g, want %d", name, got, place)
			}
		}
	})
}

func TestAtSharesValuesAndPickCopies(t *testing.T) {
	a := counting(2, 2)
	a.At(1).Values[0], a.Pick(0).Values[0], a.Channel(1).Values[0] = 7, 8, 9
	_ = append(a.At(0).Values, 10)
	if want := []float32{0, 1, 7, 3}; !slices.Equal(a.Values, want) {
		t.Errorf("got %v, want %v", a.Values, want)
	}
}

func TestAnIndexOutOfRangeIsNamed(t *testing.T) {
	a := counting(2, 3)
	for want, use := range map[string]func(){
		"index 2": func() { a.At(2) }, "index -1": func() { a.Pick(-1) }, "index 0": func() { a.At(0, 0, 0) }, "channel 3": func() { a.Channel(3) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			use()
		}()
	}
}
