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
	paceName    = "pace"
	cursorName  = "cursor"
)

// step is a segment's compiled training step. Whatever varies between steps,
// runs or seeds is an input, so one compilation serves them all.
type step struct {
	// update runs the optimizer. For one part it also selects the batch, and runs forward and backward.
	update *trace.Program
	// accumulate adds one part's loss and gradients to the sums that update then takes. It is nil for one part.
	accumulate *trace.Program
	// change is what the optimizer has the device do between updates, once it has asked.
	change *trace.Program
	division
	// turns is the most steps that one launch makes.
	turns   int
	trained []string
	noSums  trace.Tensors
}

func (t *Trainer) compileStep(seg segment) (s *step, err error) {
	s = &step{division: t.divide(seg), turns: 1, noSums: trace.Tensors{}}
	compile := t.devices.Compile
	if s.copies < t.devices.Count() {
		compile = t.devices.Partition
	}
	whole := func(p *trace.Program) optim.Step { return t.piece(p, seg, s.division) }
	if s.parts > 1 {
		whole = s.sums
		s.accumulate, err = compile(func(p *trace.Program) {
			piece := t.piece(p, seg, s.division)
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
	update := func(p *trace.Program) {
		pace := graph.Split(p.Input(paceName, dtypes.Float32, 3), 0, 3)
		batch := whole(p)
		totals := p.Total(append([]*graph.Node{batch.Loss}, batch.Gradients...))
		batch.Loss, batch.Gradients = totals[0], totals[1:]
		batch.Rate, batch.Momentum, batch.Count = graph.Reshape(pace[0]), graph.Reshape(pace[1]), graph.Reshape(pace[2])
		batch.State, s.trained = &graphState{program: p, values: t.state, resumed: t.count > 0}, batch.Names
		for i, w := range seg.Optimizer.Update(batch) {
			p.Output(trace.WeightPrefix+batch.Names[i], w)
		}
		p.Output(lossName, batch.Loss)
	}
	if s.parts == 1 && t.turns > 1 && t.feed.resident && runsAlone(seg.Optimizer) {
		s.update, err = compile(func(p *trace.Program) { p.Repeat(t.turns, []string{paceName, cursorName, lossName}, update) })
		if err == nil {
			s.turns = t.turns
			return s, nil
		}
		// A model that cannot stand in a loop takes single steps, which also report any real fault.
	}
	s.update, err = compile(update)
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

// piece traces the loss and gradients of the samples that a device takes at once.
func (t *Trainer) piece(p *trace.Program, seg segment, d division) optim.Step {
	pass := trace.NewPass(p)
	piece := optim.Step{Loss: t.pieceLoss(pass, seg, d)}
	if piece.Names, piece.Weights = t.unfrozen(pass.Trained()); len(piece.Names) == 0 {
		blocks.Refuse("%T has no weights to train", t.network.model)
	}
	piece.Gradients = graph.Gradient(piece.Loss, piece.Weights...)
	return piece
}

// pieceLoss is those samples' share of the batch's mean loss. Its cursor is as [division.cursors] makes it.
func (t *Trainer) pieceLoss(pass *trace.Pass, seg segment, d division) *graph.Node {
	p := pass.Program
	cursor := p.Own(p.Input(cursorName, dtypes.Uint32, d.copies, d.width()))
	pass.Key = graph.Reshape(graph.Slice(cursor, graph.AxisElem(0)))
	rows := p.Divide(graph.ConvertDType(graph.Slice(cursor, graph.AxisRangeToEnd(2)), dtypes.Int32))
	s := blocks.Root(pass)
	in, target := t.network.batch(pass, t.feed.like, rows)
	if !t.feed.resident {
		in.Index = graph.Gather(p.Input(rowsName, dtypes.Int32, seg.Batch), graph.InsertAxes(rows, -1))
	}
	if seg.Nodes > 0 {
		in, target = coarsened(s, in, target, seg.Nodes)
	}

	var losses *graph.Node
	switch {
	case seg.loss != nil:
		losses = t.network.asStage(seg.loss)(s, in, target)
	case seg.Queries > 0:
		positions, values := randomTargets(s, in, target, seg.Queries)
		losses = Batch{s, in, t.network.forwardAt(s, in, positions), values, positions}.Loss(seg.Loss)
	case seg.Horizon > 1:
		losses = t.network.unrolled(seg.Loss, s, in, target)
	default:
		losses = t.network.lossOf(seg.Loss)(s, in, target)
	}
	if losses.Rank() != 1 || losses.Shape().Dim(0) != in.Batch() {
		blocks.Refuse("the loss has shape %v: it must give one number for each of the %d samples", losses.Shape().Dimensions, in.Batch())
	}
	if d.parts*d.copies*d.samples > seg.Batch { // some rows are only there to fill the shape
		counted := graph.LessThan(graph.Iota(p.Graph, shapes.Make(dtypes.Uint32, d.samples), 0), graph.Reshape(graph.Slice(cursor, graph.AxisElem(1))))
		losses = graph.Where(counted, losses, graph.ZerosLike(losses))
	}
	return graph.DivScalar(graph.ReduceAllSum(losses), seg.Batch)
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

// randomTargets draws some of the target's nodes: their positions [batch, count, axes], and its values there.
func randomTargets(s *blocks.Scope, in blocks.Input, target *graph.Node, count int) (positions, values *graph.Node) {
	to := in.To()
	draw := func(n int) *graph.Node {
		return graph.MinScalar(graph.Floor(graph.MulScalar(s.Random(in.Batch(), count, 1), n)), n-1)
	}
	if to.Points == nil && !in.Missing {
		var axes []*graph.Node
		for _, n := range to.Grid {
			axes = append(axes, graph.DivScalar(draw(n), max(n-1, 1)))
		}
		positions = blocks.Join(axes...)
		return positions, blocks.Interpolate(target, positions)
	}
	nodes := graph.ConvertDType(draw(shapeSize(to.Grid)), dtypes.Int32)
	pick := func(x *graph.Node) *graph.Node {
		first := graph.MulScalar(graph.Iota(x.Graph(), shapes.Make(dtypes.Int32, x.Shape().Dim(0), 1, 1), 0), x.Shape().Dim(1))
		return graph.Gather(graph.Reshape(x, -1, x.Shape().Dim(2)), graph.Add(first, nodes))
	}
	return pick(to.Positions(s)), pick(blocks.Tokens(target))
}

// run makes one launch of update, after one of accumulate for each part. Cursor gives a part's input of that name.
func (s *step) run(cursor func(part int) *tensors.Tensor, sources ...trace.Tensors) (results trace.Tensors, err error) {
	first := s.accumulate
	if first == nil {
		first = s.update
	}
	for part := range s.parts {
		sums, place := results, trace.Tensors{cursorName: cursor(part)}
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
		s.change.Free()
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
