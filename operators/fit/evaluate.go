package fit

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
	"github.com/oplab/oplab/operators/internal/trace"
)

// evaluationNodes is how many grid nodes are evaluated at once: few enough to stay in a CPU's cache.
const evaluationNodes = 4096

// manyParameters do not stay in cache, and are read again for each batch. Kernels work in tiles, so with them a batch can be larger.
const manyParameters = 1 << 19

// gpuNodes is how many a GPU takes at once, unless it proves to lack the memory: 32 samples of 64².
const gpuNodes = 1 << 17

// evaluationBatch is the same for all large sets, which then share a compiled
// program. It is evened out where a short last batch would waste over a tenth of the work.
func evaluationBatch(samples, nodes, room int) int {
	batch := max(room/nodes, 1)
	count := (samples + batch - 1) / batch
	if samples < batch || 10*samples < 9*count*batch {
		return (samples + count - 1) / count
	}
	return batch
}

// Evaluator applies one compiled Measure to a set, with the network's weights as they are at each Run.
type Evaluator struct {
	network *Network
	source  dataset.Source
	*compiled
}

// compiled is a Measure for batches of one shape.
type compiled struct {
	measure operators.Measure
	batch   int
	program *trace.Program
	solves  []trace.Solve
}

// Compile prepares m for every sample of set. The target is nil when the set has none.
func (n *Network) Compile(set dataset.Set, m operators.Measure) (*Evaluator, error) {
	if err := n.layout.admit(set); err != nil {
		return nil, err
	}
	return n.evaluator(set, m)
}

func (n *Network) evaluator(source dataset.Source, m operators.Measure) (*Evaluator, error) {
	like, err := n.firstBatch(source)
	if err != nil {
		return nil, err
	}
	c, err := n.compile(like, m)
	return &Evaluator{n, source, c}, err
}

func (n *Network) firstBatch(source dataset.Source) (dataset.Set, error) {
	return source.Batch(make([]int, n.batchSize(source))...)
}

func (n *Network) batchSize(source dataset.Source) int {
	room := evaluationNodes
	switch {
	case n.cramped.Load():
	case !gradients.IsCPU(n.backend):
		room = gpuNodes
	case kernels.ServesBackend(n.backend) && n.Parameters() > manyParameters:
		room *= 2
	}
	g := source.Geometry()
	if g.TargetGrid == nil && (n.layout.bare || n.layout.TargetGrid != nil) {
		g.TargetGrid = n.layout.OutputGrid()
	}
	return evaluationBatch(source.Len(), nodesOf(g), room)
}

func (n *Network) compile(like dataset.Set, m operators.Measure) (e *compiled, err error) {
	e = &compiled{measure: m, batch: like.Len()}
	e.program, err = trace.Compile(n.backend, func(p *trace.Program) {
		pass := trace.NewPass(p)
		in, target := n.batch(pass, n.layout.bundle(like), nil)
		result := m(blocks.Root(pass), in, target)
		if result.Rank() == 0 || result.Shape().Dim(0) != e.batch && result.Shape().Dim(0) != 1 {
			blocks.Refuse("a measure gave shape %v: its first axis must be the batch of %d", result.Shape().Dimensions, e.batch)
		}
		dims := append([]int{e.batch}, result.Shape().Dimensions[1:]...)
		p.Output("result", graph.ConvertDType(graph.BroadcastToDims(result, dims...), dtypes.Float32))
		e.solves = pass.Solves
		outputResiduals(p, e.solves)
	})
	if n.outgrown(err, like, e.batch) { // a GPU's compiler tries products out
		return n.compile(like.Head(n.batchSize(like)), m)
	}
	return e, err
}

// Run gives the measure of every sample, [samples, …]. It does so with [ErrUnconverged] too.
func (e *Evaluator) Run(ctx context.Context) (all dataset.Array, err error) {
	if all, err = e.runAll(ctx); !e.network.outgrown(err, e.source, e.batch) {
		return all, err
	}
	smaller, err := e.network.evaluator(e.source, e.measure)
	if err != nil {
		return dataset.Array{}, err
	}
	e.compiled = smaller.compiled // the collector frees the old program, which others may be running
	return e.runAll(ctx)
}

// outgrown reports a lack of memory that smaller batches may mend, and makes all later ones small.
func (n *Network) outgrown(err error, source dataset.Source, batch int) bool {
	if !errors.Is(err, trace.ErrOutOfMemory) {
		return false
	}
	n.cramped.Store(true)
	return n.batchSize(source) < batch
}

func (e *Evaluator) runAll(ctx context.Context) (all dataset.Array, err error) {
	rows, index := make([]int, e.batch), make([]int32, e.batch)
	solved := newConvergence(e.solves)
	for start := 0; start < e.source.Len(); start += e.batch {
		if err := ctx.Err(); err != nil {
			return all, err
		}
		for i := range rows { // a short last batch repeats its last sample
			rows[i] = min(start+i, e.source.Len()-1)
			index[i] = int32(rows[i])
		}
		batch, err := e.source.Batch(rows...)
		if err != nil {
			return all, err
		}
		if e.source.Len()*batch.Geometry().Values() > residentValues {
			tidy(batch)
		}
		inputs := e.network.layout.bundle(batch).tensors()
		inputs["index"] = tensors.FromFlatDataAndDimensions(index, e.batch)
		part, err := e.runBatch(inputs, rows, solved)
		if err != nil {
			return all, err
		}
		if start == 0 {
			shape := append([]int{e.source.Len()}, part.Shape[1:]...)
			if err := checkResult(shape); err != nil {
				return all, err
			}
			all = dataset.Zeros(shape...)
		}
		copy(all.Values[start*(len(part.Values)/e.batch):], part.Values)
	}
	return all, solved.report()
}

func (e *Evaluator) runBatch(inputs trace.Tensors, rows []int, solved *convergence) (dataset.Array, error) {
	defer inputs.Free()
	e.network.changing.RLock()
	defer e.network.changing.RUnlock()
	results, err := e.program.Run(inputs, e.network.weights)
	if err != nil {
		return dataset.Array{}, err
	}
	defer results.Free()
	if err := solved.note(results, rows); err != nil {
		return dataset.Array{}, err
	}
	return toArray(results["result"])
}

// Close frees the compiled program.
func (e *Evaluator) Close() { e.program.Free() }

// Evaluate compiles m, and runs it once.
func (n *Network) Evaluate(ctx context.Context, set dataset.Set, m operators.Measure) (dataset.Array, error) {
	e, err := n.Compile(set, m)
	if err != nil {
		return dataset.Array{}, err
	}
	defer e.Close()
	return e.Run(ctx)
}

// mostKept bounds the shapes of batch whose programs a network keeps.
const mostKept = 128

// evaluateKept is Evaluate that compiles once for each shape. It serves Predict, whose
// sets have no targets, and Errors, whose sets have: so the shapes tell the measure.
func (n *Network) evaluateKept(ctx context.Context, source dataset.Source, m operators.Measure) (_ dataset.Array, err error) {
	like, err := n.firstBatch(source)
	if err != nil {
		return dataset.Array{}, err
	}
	shapes := n.layout.bundle(like).String()
	n.compiling.Lock()
	c := n.kept[shapes]
	if c == nil {
		if len(n.kept) == mostKept {
			clear(n.kept) // the collector frees them, as some may be running
		}
		if c, err = n.compile(like, m); err == nil {
			n.kept[shapes] = c
		}
	}
	n.compiling.Unlock()
	if err != nil {
		return dataset.Array{}, err
	}
	return (&Evaluator{n, source, c}).Run(ctx)
}

// Predict applies the network to every sample: [samples, grid…, channels], on the targets' grid or points
// if they have their own. It gives NaN at points that a sample lacks.
func (n *Network) Predict(ctx context.Context, set dataset.Set) (dataset.Array, error) {
	if err := n.layout.admit(set); err != nil {
		return dataset.Array{}, err
	}
	if set.TargetPoints.Len() == 0 {
		set.TargetGrid = set.Geometry().TargetGrid
	}
	set.Targets = dataset.Array{}
	return n.evaluateKept(ctx, set, n.prediction)
}

// PredictAt predicts [samples, m, channels] at m positions, each a coordinate
// for every axis, from 0 at its first node to 1 at its last. A model that is
// not an [operators.Querier] is interpolated between its nodes.
func (n *Network) PredictAt(ctx context.Context, set dataset.Set, positions [][]float64) (dataset.Array, error) {
	var flat []float64
	for i, position := range positions {
		for _, x := range position {
			if !(x >= 0 && x <= 1) {
				return dataset.Array{}, fmt.Errorf("position %d is %v: coordinates must lie in [0, 1]", i, position)
			}
		}
		if len(position) != n.layout.targetAxes() {
			return dataset.Array{}, fmt.Errorf("position %d is %v, but the grid has %d axes", i, position, n.layout.targetAxes())
		}
		flat = append(flat, position...)
	}
	if len(positions) == 0 {
		return dataset.Array{}, fmt.Errorf("there are no positions to predict at")
	}
	return n.Evaluate(ctx, set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		return n.forwardAt(s, in, s.Constant(flat, 1, len(positions), n.layout.targetAxes()))
	})
}

// Errors is each sample's relative L2 error, over the values that are known. A set's error is their mean.
// For trajectories it is that of one step, for each of their [dataset.Windows].
func (n *Network) Errors(ctx context.Context, set dataset.Set) ([]float64, error) {
	return n.ErrorsOn(ctx, set)
}

// CheckScored reports whatever in the samples would stop ErrorsOn, at far less cost.
func (n *Network) CheckScored(source dataset.Source) error {
	_, err := n.layout.admitScored(source)
	return err
}

// ErrorsOn is Errors for samples that need not be in memory.
func (n *Network) ErrorsOn(ctx context.Context, source dataset.Source) ([]float64, error) {
	pairs, err := n.layout.admitScored(source)
	if err != nil {
		return nil, err
	}
	each, err := n.evaluateKept(ctx, pairs, n.lossOf(RelativeL2{}))
	return each.Floats(), err
}

func (n *Network) lossOf(loss Loss) operators.Measure {
	return func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		return Batch{Scope: s, Input: in, Prediction: n.Forward(s, in), Target: target}.Loss(loss)
	}
}
