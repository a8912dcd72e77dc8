package datafiles

import (
	"math"

	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
)

// looksPeriodic reports trajectories on a grid whose first few run smoothly from the end of every axis into its start:
// their second differences across that seam are, in mean square, at most 3 times those just inside it.
func looksPeriodic(train dataset.Source) (bool, error) {
	g := train.Geometry()
	if g.Times == 0 || g.Dimensions > 0 || samples.FormOf(train).Axes != nil {
		return false, nil
	}
	few, err := samples.Head(train, min(max(1<<22/g.Values(), 1), 64))
	for axis, n := range g.Grid {
		if err != nil || n < 8 {
			return false, err
		}
		stride, u := samples.Size(few.States.Shape[3+axis:]), few.States.Values
		var seam, inside float64
		for line := range len(u) / n {
			at := func(j int) float64 { return float64(u[(line/stride*n+(j+n)%n)*stride+line%stride]) }
			bend := func(j int) float64 { return math.Pow(at(j-1)-2*at(j)+at(j+1), 2) }
			if across, within := bend(0)+bend(n-1), bend(1)+bend(n-2); !math.IsNaN(across + within) {
				seam, inside = seam+across, inside+within
			}
		}
		if inside == 0 || seam > 3*inside {
			return false, nil
		}
	}
	return true, nil
}
