package datafiles

import (
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

// OutputLayout is that in which the predictions for a set are written. It is empty for a problem that had no files.
func (p OwnProblem) OutputLayout(set dataset.Set) Layout {
	if set.TargetPoints.Len() > 0 {
		return p.TargetLayout.atPoints()
	}
	return p.TargetLayout
}

// OnGrid is one sample with inputs of zero on another grid, and the mesh that [ReadRequest] gives to files on that grid.
func OnGrid(like dataset.Set, grid []int, channels int) (set dataset.Set, err error) {
	set = dataset.Set{Inputs: dataset.Zeros(slices.Concat([]int{1}, grid, []int{channels})...), Params: like.Params, TargetPoints: like.TargetPoints, Missing: like.Missing}
	set.Axes, err = meshLike(like, grid)
	return set, err
}
