package fit

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

const (
	statePrefix = "state "
	sumPrefix   = "sum "
	lossName    = "loss"
)

// step is a segment's compiled training step. Whatever varies between steps,
// runs or seeds is an input, so one compilation serves them all.
type step struct {
	// update selects the batch, and runs forward, backward and the optimizer.
	update *trace.Program
	// accumulate sums the pieces of a batch before its last, which update adds. It is nil for one piece.
	accumulate *trace.Program
	trained    []string
	noSums     trace.Tensors
}

func (t *Trainer) compileStep(seg segment) (s *step, err error) {
	s = &step{noSums: trace.Tensors{}}
	s.update, err = trace.Compile(t.network.backend, func(p *trace.Program) {
		pace := graph.Split(p.Input("pace", dtypes.Float32, 3), 0, 3)
		state := &graphState{program: p, values: t.state, resumed: t.count > 0}
		piece := t.piece(p, seg)
		piece.Rate, piece.Momentum, piece.Count = graph.Reshape(pace[0]), graph.Reshape(pace[1]), graph.Reshape(pace[2])
		piece.State, s.trained = state, piece.Names
		for i, w := range seg.Optimizer.Update(piece) {
			p.Output(trace.WeightPrefix+piece.Names[i], w)
		}
		p.Output(lossName, piece.Loss)
	})
	if err != nil || seg.Pieces == 1 {
		return s, err
	}
	s.accumulate, err = trace.Compile(t.network.backend, func(p *trace.Program) {
		piece := t.piece(p, seg)
		names := append([]string{lossName}, piece.Names...)
		for i, sum := range append([]*graph.Node{piece.Loss}, piece.Gradients...) {
			p.Output(sumPrefix+names[i], sum)
			s.noSums[sumPrefix+names[i]] = tensors.FromShape(sum.Shape())
		}
	})
	return s, err
}

// piece traces the loss and gradients of one piece of a batch, added to those of the pieces before.
func (t *Trainer) piece(p *trace.Program, seg segment) optim.Step {
	cursor := graph.Split(p.Input("cursor", dtypes.Uint32, 2), 0, 2)
	offset := graph.ConvertDType(graph.Reshape(cursor[0]), dtypes.Int32)
	rows := graph.DynamicSlice(p.Input("order", dtypes.Int32, 2*t.train.Len()), []*graph.Node{offset}, []int{seg.Batch / seg.Pieces})
	pass := trace.NewPass(p)
	pass.Key = graph.Reshape(cursor[1])
	s := blocks.Root(pass)
	in, target := t.network.batch(pass, arraysOf(t.train), rows)

	var losses *graph.Node
	switch {
	case seg.loss != nil:
		losses = seg.loss(s, in, target)
	case seg.Queries > 0:
		positions := randomNodes(s, in, seg.Queries)
		losses = seg.Loss.PerSample(t.network.forwardAt(s, in, positions), blocks.Interpolate(target, positions))
	default:
		losses = t.network.lossOf(seg.Loss)(s, in, target)
	}
	if losses.Rank() != 1 || losses.Shape().Dim(0) != in.Batch() {
		blocks.Refuse("the loss has shape %v: it must give one number for each of the %d samples", losses.Shape().Dimensions, in.Batch())
	}
	piece := optim.Step{Loss: graph.DivScalar(graph.ReduceAllSum(losses), seg.Batch)}
	if piece.Names, piece.Weights = pass.Trained(); len(piece.Names) == 0 {
		blocks.Refuse("%T has no weights to train", t.network.model)
	}
	piece.Gradients = graph.Gradient(piece.Loss, piece.Weights...)
	if seg.Pieces > 1 {
		piece.Loss = graph.Add(piece.Loss, p.Input(sumPrefix+lossName, dtypes.Float32))
		for i, g := range piece.Gradients {
			piece.Gradients[i] = graph.Add(g, p.Input(sumPrefix+piece.Names[i], dtypes.Float32, g.Shape().Dimensions...))
		}
	}
	return piece
}

// randomNodes draws positions [batch, count, axes] that lie on the grid.
func randomNodes(s *blocks.Scope, in blocks.Input, count int) *graph.Node {
	var axes []*graph.Node
	for _, n := range in.Grid() {
		node := graph.MinScalar(graph.Floor(graph.MulScalar(s.Random(in.Batch(), count, 1), n)), n-1)
		axes = append(axes, graph.DivScalar(node, max(n-1, 1)))
	}
	return blocks.Join(axes...)
}

// run makes one step. Cursor gives a piece's place in the order of samples, and its random key.
func (s *step) run(pieces int, cursor func(piece int) []uint32, sources ...trace.Tensors) (results trace.Tensors, err error) {
	for piece := range pieces {
		program := s.accumulate
		if piece == pieces-1 {
			program = s.update
		}
		sums, place := results, trace.Tensors{"cursor": tensors.FromFlatDataAndDimensions(cursor(piece), 2)}
		results, err = program.Run(append([]trace.Tensors{place, sums, s.noSums}, sources...)...)
		place.Free()
		sums.Free()
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (s *step) free() {
	if s != nil {
		s.update.Free()
		s.accumulate.Free()
		s.noSums.Free()
	}
}

// graphState shows an optimizer's state to its update, as inputs and outputs.
type graphState struct {
	program *trace.Program
	values  trace.Tensors
	resumed bool
}

func (s *graphState) Get(name string, dims ...int) *graph.Node {
	if s.values[statePrefix+name] == nil {
		if s.resumed {
			blocks.Refuse("the checkpoint lacks the optimizer's state %q", name)
		}
		s.values[statePrefix+name] = tensors.FromShape(shapes.Make(dtypes.Float32, dims...))
	}
	return s.program.Input(statePrefix+name, dtypes.Float32, dims...)
}

func (s *graphState) Set(name string, value *graph.Node) { s.program.Output(statePrefix+name, value) }
