package operators_test

import (
	"syscall"
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

var benchmarkedTransformers = []struct {
	name  string
	model operators.Transformer
	phase fit.Phase
	grid  []int
}{
	{"small", operators.Transformer{}, fit.Phase{Batch: 8}, []int{201}},
	{"plane", operators.Transformer{Tokens: []int{33, 7}}, fit.Phase{Batch: 8, Queries: 256}, []int{101, 41}},
	{"thesis", operators.ThesisTransformer(), fit.Phase{Batch: 32}, []int{201}},
	{"tiny", operators.Transformer{}, fit.Phase{Batch: 1}, []int{2}}, // all overhead
}

func BenchmarkTransformerStep(b *testing.B) {
	for _, c := range benchmarkedTransformers {
		b.Run(c.name, func(b *testing.B) {
			set := xlatest.Task(64, 1, c.grid...)
			network, err := fit.New(xlatest.Backend(b), c.model, set, 1)
			if err != nil {
				b.Fatal(err)
			}
			c.phase.Steps = 1 << 30
			trainer, err := fit.NewTrainer(network, fit.Recipe{c.phase}, set, 1)
			if err != nil {
				b.Fatal(err)
			}
			defer trainer.Close()
			repeat(b, func() error { _, err := trainer.Step(b.Context()); return err })
		})
	}
}

// BenchmarkTransformerPredict includes tracing and loading the program, as a cell does.
func BenchmarkTransformerPredict(b *testing.B) {
	for _, c := range benchmarkedTransformers {
		b.Run(c.name, func(b *testing.B) {
			set := xlatest.Task(32, 1, c.grid...)
			network, err := fit.New(xlatest.Backend(b), c.model, set, 1)
			if err != nil {
				b.Fatal(err)
			}
			repeat(b, func() error { _, err := network.Predict(b.Context(), set); return err })
		})
	}
}

// repeat also reports processor time, which a busy machine disturbs less, and that of the first call, which compiles.
func repeat(b *testing.B, call func() error) {
	milliseconds := func() float64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	cold := milliseconds()
	if err := call(); err != nil {
		b.Fatal(err)
	}
	warm := milliseconds()
	for b.Loop() {
		if err := call(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((milliseconds()-warm)/float64(b.N), "cpu-ms/op")
	b.ReportMetric(warm-cold, "cpu-ms/first")
}
