package trace_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func TestGoroutinesShareInputsThatAreStillOnTheHost(t *testing.T) {
	const terms = 64
	p, err := trace.Compile(xlatest.Backend(t), func(p *trace.Program) {
		sum := graph.ScalarZero(p.Graph, dtypes.Float32)
		for i := range terms {
			sum = graph.Add(sum, p.Input(fmt.Sprint(i), dtypes.Float32))
		}
		p.Output("sum", sum)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Free()
	for round := 0; round < 1000 && !t.Failed(); round++ {
		inputs := trace.Tensors{}
		for i := range terms {
			inputs[fmt.Sprint(i)] = tensors.FromScalar(float32(i))
		}
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				results, err := p.Run(inputs)
				if err != nil || results["sum"].Value() != float32(terms*(terms-1)/2) {
					t.Errorf("round %d gave %v, %v", round, results, err)
				}
				results.Free()
			})
		}
		group.Wait()
		inputs.Free()
	}
}
