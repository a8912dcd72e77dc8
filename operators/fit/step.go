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
	// update runs the optimizer. For one piece it also selects the batch, and runs forward and backward.
	update *trace.Program
	// accumulate adds one piece's loss and gradients to the sums that update then takes. It is nil for one piece.
	accumulate *trace.Program
	trained    []string
	noSums     trace.Tensors
}

func (t *Trainer) compileStep(seg segment) (s *step, err error) {
	s = &step{noSums: trace.Tensors{}}
	whole := func(p *trace.Program) optim.Step { return t.piece(p, seg) }
	if seg.Pieces > 1 {
		whole = s.sums
		s.accumulate, err = trace.Compile(t.network.backend, func(p *trace.Program) {
			piece := t.piece(p, seg)
			s.trained = piece.Names
			names := append([]string{lossName}, piece.Names...)
			for i, term := range append([]*graph.Node{piece.Loss}, piece.Gradients...) {
				name := sumPrefix + names[i]
				p.Output(name, graph.Add(term, p.Input(name, dtypes.Float32, term.Shape().Dimensions...)))
				s.noSums[name] = tensors.FromShape(term.Shape())
			}
		})
		if err != nil {
			return nil, err
		}
	}
	s.update, err = trace.Compile(t.network.backend, func(p *trace.Program) {
		pace := graph.Split(p.Input("pace", dtypes.Float32, 3), 0, 3)
		batch := whole(p)
		batch.Rate, batch.Momentum, batch.Count = graph.Reshape(pace[0]), graph.Reshape(pace[1]), graph.Reshape(pace[2])
		batch.State, s.trained = &graphState{program: p, values: t.state, resumed: t.count > 0}, batch.Names
		for i, w := range seg.Optimizer.Update(batch) {
			p.Output(trace.WeightPrefix+batch.Names[i], w)
		}
		p.Output(lossName, batch.Loss)
	})
	return s, err
}

// sums declares what accumulate has added up as inputs, so that the model is compiled only once.
func (s *step) sums(p *trace.Program) optim.Step {
	batch := optim.Step{Names: s.trained, Loss: p.Input(sumPrefix+lossName, dtypes.Float32)}
	for _, name := range s.trained {
		dims := s.noSums[sumPrefix+name].Shape().Dimensions
		batch.Weights = append(batch.Weights, p.Input(trace.WeightPrefix+name, dtypes.Float32, dims...))
		batch.Gradients = append(batch.Gradients, p.Input(sumPrefix+name, dtypes.Float32, dims...))
	}
	return batch
}

// piece traces the loss and gradients of one piece of a batch.
func (t *Trainer) piece(p *trace.Program, seg segment) optim.Step {
	cursor := graph.Split(p.Input("cursor", dtypes.Uint32, 2), 0, 2)
	offset := graph.ConvertDType(graph.Reshape(cursor[0]), dtypes.Int32)
	rows := graph.DynamicSlice(p.Input("order", dtypes.Int32, 2*t.train.Len()), []*graph.Node{offset}, []int{seg.Batch / seg.Pieces})
	pass := trace.NewPass(p)
	pass.Key = graph.Reshape(cursor[1])
	s := blocks.Root(pass)
	in, target := t.network.batch(pass, arraysOf(t.train), rows)
	if seg.Nodes > 0 {
		in, target = coarsened(s, in, target, seg.Nodes)
	}

	var losses *graph.Node
	switch {
	case seg.loss != nil:
		losses = seg.loss(s, in, target)
	case seg.Queries > 0:
		positions := randomNodes(s, in, seg.Queries)
		losses = perSample(seg.Loss, Batch{s, in, t.network.forwardAt(s, in, positions), blocks.Interpolate(target, positions), positions})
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
	return piece
}

// coarsened is a batch on at most so many nodes along each axis.
func coarsened(s *blocks.Scope, in blocks.Input, target *graph.Node, nodes int) (blocks.Input, *graph.Node) {
	grid := in.Grid()
	for i, axis := range in.Axes {
		grid[i] = min(grid[i], nodes)
		in.Axes[i] = graph.Reshape(blocks.Resample(s, graph.InsertAxes(axis, -1), grid[i:i+1]), -1, grid[i])
	}
	in.Field = blocks.Resample(s, in.Field, grid)
	return in, blocks.Resample(s, target, grid)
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
	first := s.accumulate
	if first == nil {
		first = s.update
	}
	for piece := range pieces {
		sums, place := results, trace.Tensors{"cursor": tensors.FromFlatDataAndDimensions(cursor(piece), 2)}
		results, err = first.Run(append([]trace.Tensors{place, sums, s.noSums}, sources...)...)
		place.Free()
		sums.Free()
		if err != nil {
			return nil, err
		}
	}
	if s.accumulate == nil {
		return results, nil
	}
	sums := results
	defer sums.Free()
	return s.update.Run(append([]trace.Tensors{sums}, sources...)...)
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
