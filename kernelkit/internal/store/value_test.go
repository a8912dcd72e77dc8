package store

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

type array struct {
	Shape  []int
	Values []float32
}

type result struct {
	Count  uint16
	Slope  float64 `json:"slope"`
	Name   string
	Shift  complex64
	Table  [][]float64
	Flags  []bool
	Arrays map[string]array
	ByStep map[int][]string
	Next   *result
	Pair   [2]int
}

func TestUnflattenInvertsFlatten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.SliceOfN(rapid.Float64(), 1, 2)
		want := result{
			Count: rapid.Uint16().Draw(t, "count"), Slope: math.Inf(-1), Name: rapid.String().Draw(t, "name"), Shift: 1 - 2i,
			Table:  rapid.SliceOfN(row, 1, 3).Draw(t, "table"),
			Flags:  rapid.SliceOfN(rapid.Bool(), 1, 3).Draw(t, "flags"),
			Arrays: map[string]array{"block/0/weight": {[]int{2, 1}, []float32{1, 2}}, "none": {}},
			ByStep: rapid.MapOfN(rapid.Int(), rapid.SliceOfN(rapid.String(), 1, 2), 1, 2).Draw(t, "steps"),
			Pair:   [2]int{rapid.Int().Draw(t, "first"), 4},
		}
		if rapid.Bool().Draw(t, "next") {
			want.Next = &result{Slope: 3}
		}
		var file bytes.Buffer
		var got result
		must(0, must(Flatten(&want)).encode(&file))
		if err := Unflatten(must(decodeTensors(file.Bytes())), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestFlattenedValuesSuitPython(t *testing.T) {
	tensors := must(Flatten(&result{Table: [][]float64{{1, 2, 3}, {4, 5, 6}}, Arrays: map[string]array{"w": {[]int{1, 2}, []float32{7, 8}}}}))
	if got := fmt.Sprint(tensors["Table"], tensors["Arrays/w"], tensors["slope"]); got != "{[2 3] [1 2 3 4 5 6]} {[1 2] [7 8]} {[] [0]}" {
		t.Errorf("the tensors are %s", got)
	}
	want, got := mat.NewDense(2, 1, []float64{1, 2}), new(*mat.Dense)
	if err := Unflatten(must(Flatten(&want)), got); err != nil || !mat.Equal(*got, want) {
		t.Errorf("a matrix came back as %v, %v", *got, err)
	}
	_, err := Flatten(&struct{ hidden int }{1})
	wantError(t, err, nil, "hidden", "capital letter")
	_, err = Flatten(&struct{ F func() }{})
	wantError(t, err, nil, "F is a func()")
}
