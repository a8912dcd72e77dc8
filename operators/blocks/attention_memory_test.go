package blocks_test

import (
	"reflect"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// scratchBytes is the memory that XLA reserves for a layer's forward and backward passes over n tokens.
func scratchBytes(t *testing.T, kind blocks.AttentionKind, n int) float64 {
	program, err := trace.Compile(xlatest.Backend(t), func(p *trace.Program) {
		pass := trace.NewPass(p)
		x := p.Input("x", dtypes.Float32, 1, n, 16)
		rotary := blocks.Rotary{Positions: p.Input("positions", dtypes.Float32, 1, n, 1), Turns: []float64{100}}
		y := blocks.Attention{Kind: kind, Queries: rotary, Keys: rotary}.Apply(blocks.Root(pass), x, x)
		names, weights := pass.Trained()
		for i, gradient := range graph.Gradient(graph.ReduceAllSum(graph.Square(y)), weights...) {
			p.Output(names[i], gradient)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer program.Free()
	executable := reflect.ValueOf(program.Graph).Elem().FieldByName("executable").Elem().Elem().FieldByName("exec").Elem()
	return float64(executable.FieldByName("OnDeviceMemoryUsageStats").FieldByName("Temporary").Int())
}

func TestLinearAttentionNeedsMemoryInProportionToItsTokens(t *testing.T) {
	for kind, want := range map[blocks.AttentionKind]float64{blocks.Galerkin: 4, blocks.Fourier: 4, blocks.Softmax: 16} {
		small, large := scratchBytes(t, kind, 2048), scratchBytes(t, kind, 8192)
		t.Logf("%s: %.0f bytes, then %.0f", kind, small, large)
		if growth := large / small; !(growth > 0.8*want && growth < 1.2*want) {
			t.Errorf("%s: 4 times the tokens take %.1f times the memory, want about %g", kind, growth, want)
		}
	}
}
