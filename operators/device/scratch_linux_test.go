package device_test

import (
	"syscall"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

func TestScratchMemoryIsNotMappedAgainAtEachRun(t *testing.T) {
	const n, runs = 8192, 3 // the square takes 256 MiB: 128 faults even with huge pages
	exec := graph.MustNewExec(open(t).Backend, func(x *graph.Node) *graph.Node {
		tall := graph.Mul(graph.Ones(x.Graph(), shapes.Make(dtypes.Float32, n, 2)), x)
		return graph.ReduceAllMean(graph.MatMul(graph.Einsum("ik,jk->ij", tall, tall), tall))
	})
	defer exec.Finalize()
	faultsAfter := func(runs int) int64 {
		for run := range runs {
			x := float32(run%2 + 1)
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
	before := faultsAfter(2)
	if faults := (faultsAfter(runs) - before) / runs; faults >= 128 {
		t.Errorf("%d page faults in each run", faults)
	}
}
