package datafiles

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

func TestLayoutsAreFoundOrAskedFor(t *testing.T) {
	for _, c := range []struct {
		inputs, targets []int
		given           Layout
		want            string
	}{
		{[]int{9, 64}, []int{9, 64}, "", "nx,nx"},
		{[]int{9, 64, 2}, []int{9, 64}, "", "nxc,nx"},
		{[]int{9, 64, 1}, []int{9, 64, 1}, "", "nxc,nxc"},
		{[]int{9, 3, 64}, []int{9, 3, 64}, "", "ncx,ncx"},
		{[]int{9, 16, 16}, []int{9, 16, 16}, "", "nxy,nxy"},
		{[]int{9, 16, 24}, []int{9, 16, 24, 2}, "", "nxy,nxyc"},
		{[]int{9, 1, 16, 16}, []int{9, 1, 16, 16}, "", "ncxy,ncxy"},
		{[]int{9, 16, 16, 8}, []int{9, 16, 16, 8}, "", "nxyc,nxyc, or else nxyz,nxyz"},
		{[]int{9, 64, 8}, []int{9, 64, 8}, "nxc", "nxc,nxc"},
		{[]int{9, 16}, []int{9, 17, 16}, "", "nx,ncx, or else nx,nxy"},
		{[]int{9, 4, 4}, []int{9, 4, 4}, "", "nxy,nxy"},
		{[]int{9, 8, 8, 8}, []int{9, 8, 8}, "", "error: nxyc,nxy or ncxy,nxy or nxyz,nxy"},
		{[]int{9, 16}, []int{9, 16, 16}, "", "error: nx,nxc or nx,ncx or nx,nxy"},
		{[]int{9, 8, 8, 8}, []int{9, 8, 8, 8}, "", "nxyz,nxyz"},
		{[]int{9, 5, 6, 7}, []int{9, 5, 6, 7, 2}, "", "nxyz,nxyzc"},
		{[]int{9, 3, 8, 8, 8}, []int{9, 1, 8, 8, 8}, "", "ncxyz,ncxyz"},
		{[]int{9, 10}, []int{9, 32}, "", "nx,nx"},
		{[]int{9, 1, 16}, []int{9, 1, 32}, "", "ncx,ncx"},
		{[]int{9, 16, 16}, []int{9, 32, 32}, "", "nxy,nxy"},
		{[]int{9, 64}, []int{9, 8, 8}, "", "nx,nxy"},
		{[]int{9, 5, 1000, 70}, []int{9, 1, 70, 70}, "", "ncxy,ncxy"},
		{[]int{9, 5, 40, 12}, []int{9, 1, 12, 12}, "", "ncxy,ncxy"},
		{[]int{16, 12, 9}, []int{16, 12, 9}, "xyn", "xyn,xyn"},
		{[]int{9}, []int{9}, "", "error: do not lie on a grid"},
		{[]int{9, 16}, []int{9, 16}, "nq", `error: "nq"`},
		{[]int{9, 16}, []int{9, 16}, "xy", `error: must have n`},
		{[]int{9, 16}, []int{9, 16}, "nxx", `error: each once`},
		{[]int{9, 16}, []int{9, 16}, "nxy", `error: names 3 axes`},
	} {
		found, doubt, err := inferLayouts(shaped{role: "inputs", shape: c.inputs, given: c.given}, shaped{role: "targets", shape: c.targets, given: c.given})
		want, other, _ := strings.Cut(c.want, ", or else ")
		if cause, fails := strings.CutPrefix(want, "error: "); fails != (err != nil) || fails && !strings.Contains(err.Error(), cause) ||
			!fails && (found.String() != want || !strings.Contains(doubt, other) || (doubt == "") != (other == "")) {
			t.Errorf("%v and %v: got %v (%v) %s, want %s", c.inputs, c.targets, found, err, doubt, c.want)
		}
	}
}

func TestLayoutsOfTrajectoriesAndPoints(t *testing.T) {
	for want, s := range map[string]shaped{
		"ntx":                {shape: []int{9, 17, 16}, trajectories: true},
		"ntxc":               {shape: []int{9, 3, 64, 2}, trajectories: true},
		"ntxy":               {shape: []int{9, 17, 16, 16}, trajectories: true},
		"ntcxy":              {shape: []int{9, 17, 3, 16, 16}, trajectories: true},
		"ntxyzc":             {shape: []int{9, 17, 8, 8, 8, 1}, trajectories: true},
		"ntxc or ntxy":       {shape: []int{9, 17, 64, 5}, trajectories: true},
		"needs t":            {shape: []int{9, 17, 16}, trajectories: true, given: "nxy"},
		"[samples, time":     {shape: []int{9, 17}, trajectories: true},
		"nxc":                {shape: []int{9, 30, 30}, points: 30},
		"ncx":                {shape: []int{9, 6, 30}, points: 30},
		"not lie at 30 poin": {shape: []int{9, 5, 6}, points: 30},
	} {
		if found, _, err := inferLayouts(s); err == nil && found.String() != want || err != nil && (!strings.Contains(err.Error(), want) || !strings.Contains(want, " ")) {
			t.Errorf("%v: got %v (%v), want %s", s, found, err, want)
		}
	}
}

func TestChannelsMoveLastAndBack(t *testing.T) {
	first := arrays.New([]complex128{1 + 2i, 3 + 4i, 5 + 6i, 7 + 8i, 9 + 10i, 11 + 12i}, 1, 2, 3)
	field := Layout("ncx").toField(first)
	if want := []float32{1, 2, 7, 8, 3, 4, 9, 10, 5, 6, 11, 12}; !slices.Equal(field.Values, want) || !slices.Equal(field.Shape, []int{1, 3, 4}) {
		t.Fatalf("got %v %v", field, field.Values)
	}
	if back, err := Layout("ncx").fromField(field, true); err != nil || !reflect.DeepEqual(back, first) {
		t.Errorf("came back as %v (%v)", back, err)
	}
}

// Each element holds its own indices as digits, in the order n, t, x, y, c.
func TestAxesInAnyOrderComeToTheirPlaces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths, digit := map[byte]int{'n': 3, 't': 4, 'x': 5, 'y': 1, 'c': 2}, map[byte]int{'n': 10000, 't': 1000, 'x': 100, 'y': 10, 'c': 1}
	for range 40 {
		l := []byte("ntxyc")
		random.Shuffle(len(l), func(i, j int) { l[i], l[j] = l[j], l[i] })
		values, shape := []float32{0}, []int{}
		for _, axis := range l {
			var longer []float32
			for _, v := range values {
				for i := range lengths[axis] {
					longer = append(longer, v+float32(i*digit[axis]))
				}
			}
			values, shape = longer, append(shape, lengths[axis])
		}
		field := Layout(l).toField(arrays.New(values, shape...))
		if !slices.Equal(field.Shape, []int{3, 4, 5, 1, 2}) || !slices.IsSorted(field.Values) {
			t.Fatalf("%s gives %v %v", l, field, field.Values)
		}
		if back, err := Layout(l).fromField(field, false); err != nil || !reflect.DeepEqual(back, arrays.New(values, shape...)) {
			t.Fatalf("%s came back as %v (%v)", l, back, err)
		}
	}
}
