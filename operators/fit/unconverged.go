package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/trace"
)

// ErrUnconverged is the cause of an evaluation in which a blocks.Solver missed its
// tolerance. The values come with it, and are sound for the samples that it does not name.
var ErrUnconverged = errors.New("a solve did not converge")

func residualName(solve int) string { return fmt.Sprint("residual ", solve) }

func outputResiduals(p *trace.Program, solves []trace.Solve) {
	for i, solve := range solves {
		p.Output(residualName(i), graph.ConvertDType(solve.Residual, dtypes.Float32))
	}
}

// convergence gathers the samples that each solve of a program left unfinished.
type convergence struct {
	solves []trace.Solve
	missed [][]int
	worst  []float64
}

func newConvergence(solves []trace.Solve) *convergence {
	return &convergence{solves: solves, missed: make([][]int, len(solves)), worst: make([]float64, len(solves))}
}

// note reads the results for a batch of these samples.
func (c *convergence) note(results trace.Tensors, samples []int) error {
	for i, solve := range c.solves {
		residuals, err := trace.Floats(results[residualName(i)])
		if err != nil {
			return err
		}
		for at, residual := range residuals {
			if !(float64(residual) <= solve.Allowed) {
				c.missed[i] = append(c.missed[i], samples[at*len(samples)/len(residuals)])
				c.worst[i] = math.Max(c.worst[i], float64(residual))
			}
		}
	}
	return nil
}

// report is nil if every solve converged.
func (c *convergence) report() (err error) {
	const named = 8
	for i, solve := range c.solves {
		missed := slices.Compact(c.missed[i])
		if len(missed) == 0 {
			continue
		}
		which := fmt.Sprint(missed[:min(len(missed), named)])
		if len(missed) > named {
			which += fmt.Sprintf(" and %d more", len(missed)-named)
		}
		err = errors.Join(err, fmt.Errorf("%w: within %d iterations, %s left a relative residual of up to %.2g on the samples %s, counted from 0; "+
			"allow more Iterations, or check that these inputs are like the training ones", ErrUnconverged, solve.Iterations, solve.Name, c.worst[i], which))
	}
	return err
}
