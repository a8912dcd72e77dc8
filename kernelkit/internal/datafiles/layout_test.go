package datafiles

import (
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
		{[]int{9, 64}, []int{9, 64}, "", "nx nx"},
		{[]int{9, 64, 2}, []int{9, 64}, "", "nxc nx"},
		{[]int{9, 64, 1}, []int{9, 64, 1}, "", "nxc nxc"},
		{[]int{9, 3, 64}, []int{9, 3, 64}, "", "ncx ncx"},
		{[]int{9, 16, 16}, []int{9, 16, 16}, "", "nxy nxy"},
		{[]int{9, 16, 24}, []int{9, 16, 24, 2}, "", "nxy nxyc"},
		{[]int{9, 1, 16, 16}, []int{9, 1, 16, 16}, "", "ncxy ncxy"},
		{[]int{9, 16, 16, 8}, []int{9, 16, 16, 8}, "", "nxyc nxyc"},
		{[]int{9, 64, 8}, []int{9, 64, 8}, "nxc", "nxc nxc"},
		{[]int{9, 8, 8, 8}, []int{9, 8, 8}, "", "nxyc,nxy or ncxy,nxy"},
		{[]int{9, 16}, []int{9, 17}, "", "do not lie on one"},
		{[]int{9}, nil, "", "do not lie on one"},
		{[]int{9, 16}, []int{9, 16}, "nt", `"nt"`},
	} {
		found, err := inferLayouts(c.inputs, c.targets, [2]Layout{c.given, c.given})
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && string(found[0]+" "+found[1]) != c.want {
			t.Errorf("%v and %v: got %v (%v), want %s", c.inputs, c.targets, found, err, c.want)
		}
	}
}

func TestChannelsMoveLastAndBack(t *testing.T) {
	first := arrays.New([]complex128{1 + 2i, 3 + 4i, 5 + 6i, 7 + 8i, 9 + 10i, 11 + 12i}, 1, 2, 3)
	field, err := Layout("ncx").toField(first)
	if want := []float32{1, 2, 7, 8, 3, 4, 9, 10, 5, 6, 11, 12}; err != nil || !slices.Equal(field.Values, want) || !slices.Equal(field.Shape, []int{1, 3, 4}) {
		t.Fatalf("got %v %v (%v)", field, field.Values, err)
	}
	if back := Layout("ncx").fromField(field, true); !reflect.DeepEqual(back, first) {
		t.Errorf("came back as %v", back)
	}
}
