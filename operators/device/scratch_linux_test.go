package device_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

func TestScratchMemoryIsNotMappedAgainAtEachRun(t *testing.T) {
	const n, runs = 8192, 9 // the square takes 256 MiB: 128 faults even with huge pages
	exec := graph.MustNewExec(open(t).Backend, func(x *graph.Node) *graph.Node {
		tall := graph.Mul(graph.Ones(x.Graph(), shapes.Make(dtypes.Float32, n, 2)), x)
		return graph.ReduceAllMean(graph.MatMul(graph.Einsum("ik,jk->ij", tall, tall), tall))
	})
	defer exec.Finalize()
	x := float32(2)
	faultsAfter := func(runs int) int64 {
		for range runs {
			x = 3 - x // 1 and 2 in turn, so that a reused block holds another run's values
			if got, want := exec.MustExec(x)[0].Value(), 2*n*x*x*x; got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			t.Fatal(err)
		}
		return usage.Minflt
	}
	// XLA may free a run's scratch just after the next run has asked for its own,
	// which maps a second block once. So the typical run is judged, not the mean.
	faults := make([]int64, runs)
	for i := range faults {
		before := faultsAfter(0)
		faults[i] = faultsAfter(1) - before
	}
	if slices.Sorted(slices.Values(faults))[runs/2] >= 128 {
		t.Errorf("the runs had %v page faults", faults)
	}
}
