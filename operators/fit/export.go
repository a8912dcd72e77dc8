package fit

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

// Exported is [Network.Predict] for batches of one shape, as a program that any XLA runs.
type Exported struct {
	// StableHLO is its text, in full float32. It gives the predictions in physical units, then a residual for each of Solves.
	StableHLO []byte `json:"-"`
	Batch     int    `json:"batch"`
	// Arguments names what it takes, in order: arrays of Data, of Constants, and after "weight " of the network's Weights.
	Arguments []string `json:"arguments"`
	// Data has the shapes of what a batch supplies: inputs, params, points, target_points, "axis 0" and so on, as in
	// a dataset.Set, and the samples' numbers as the int32 index. Points that samples share have no axis of samples.
	Data      map[string][]int         `json:"data"`
	Constants map[string]dataset.Array `json:"-"`
	Solves    []ExportedSolve          `json:"solves"`
	// Output is the shape of the predictions. At names the points of Data at which they lie, and is empty for a grid.
	Output []int  `json:"output"`
	At     string `json:"at"`
	// Gaps says that inputs may be NaN, for a value that is not known.
	Gaps bool `json:"gaps"`
}

// ExportedSolve is a blocks.Solver in an exported program. It converged where its residual is at most Allowed.
type ExportedSolve struct {
	Name       string  `json:"name"`
	Allowed    float64 `json:"allowed"`
	Iterations int     `json:"iterations"`
}

// mostExported bounds an exported batch, all of which a lone sample pays for.
const mostExported = 32

// Export writes the forward pass for samples of the same shape and mesh as a set's. For trajectories it is that of one step.
func (n *Network) Export(like dataset.Set) (e Exported, err error) {
	if like.States.Len() > 0 {
		like, err = n.firstStates(like)
	}
	if err == nil {
		err = n.layout.admit(like)
	}
	if err != nil {
		return e, err
	}
	if like.TargetPoints.Len() == 0 {
		like.TargetGrid = like.Geometry().TargetGrid
	}
	like.Targets = dataset.Array{}
	nodes := max(nodesOf(like.Geometry()), shapeSize(n.layout.OutputGrid()))
	e = Exported{Batch: min(max(evaluationNodes/nodes, 1), mostExported), Solves: []ExportedSolve{}, Gaps: n.layout.gaps}
	like = like.Pick(make([]int, e.Batch)...)
	b := n.layout.bundle(like)
	onRecord, err := n.fixedBasis(like, b)
	if err != nil {
		return e, err
	}
	text, err := trace.Write(n.backend, func(p *trace.Program) {
		pass := trace.NewPass(p)
		pass.OnRecord = onRecord
		in, _ := n.batch(pass, b, nil)
		y := n.prediction(blocks.Root(pass), in, nil)
		p.Output("result", graph.ConvertDType(y, dtypes.Float32))
		outputResiduals(p, pass.Solves)
		e.Output = slices.Clone(y.Shape().Dimensions)
		for _, solve := range pass.Solves {
			e.Solves = append(e.Solves, ExportedSolve{solve.Name, solve.Allowed, solve.Iterations})
		}
	})
	if err != nil {
		return e, err
	}
	defer text.Constants.Free()
	if e.Constants, err = toArrays(text.Constants, ""); err != nil {
		return e, err
	}
	e.StableHLO, e.Data = text.StableHLO, map[string][]int{"index": {e.Batch}}
	if _, has := b.arrays[pointSides[1]]; has || b.targetGrid == nil && b.arrays[pointSides[0]].Len() > 0 {
		e.At, _ = sourceOf(pointSides[1], like)
	}
	for _, name := range text.Inputs {
		if a, bundled := b.arrays[name]; bundled {
			if source, given := sourceOf(name, like); given.Len() > 0 {
				name, e.Data[source] = source, given.Shape
			} else {
				name = "constant " + name
				e.Constants[name] = a
			}
		}
		e.Arguments = append(e.Arguments, name)
	}
	return e, nil
}

// sourceOf is the array of a set that a bundle has under a name. It is empty for a shared mesh, and for the field of params alone.
func sourceOf(name string, set dataset.Set) (string, dataset.Array) {
	switch {
	case name == pointSides[0] && set.Grid() == nil:
		name = pointSides[1]
	case name == pointSides[1] && set.TargetPoints.Len() == 0:
		name = pointSides[0]
	}
	given := map[string]dataset.Array{"inputs": set.Inputs, "params": set.Params, pointSides[0]: set.Points, pointSides[1]: set.TargetPoints}
	for i, axis := range set.Axes {
		if len(axis.Shape) == 2 {
			given[fmt.Sprint("axis ", i)] = axis
		}
	}
	return name, given[name]
}
