package operators

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/gradients"
)

const (
	// scatteringProbes is the number of training nodes over which the pointwise network has mean zero.
	scatteringProbes = 512
	// basisStep is how far a unit of its weight moves a basis from the cosines.
	basisStep = 0.1
)

var edgeNames = []string{"top", "bottom", "left", "right"}

// equation is u = background + G(potential·u + source) for a batch, in units of fieldUnit.
// Its fields are planes, as in planes.go.
type equation struct {
	background, potential, source *graph.Node
	// spread is each sample's root mean square potential, without the edges' own terms: [1, 1, batch, 1].
	spread     *graph.Node
	multiplier *graph.Node
	// into are P_z and P_x, and outOf are O_z and O_x. Each is [2, modes, nodes].
	into, outOf [2]*graph.Node
}

// equation declares the weights. With centred, training cannot move the mean of the potential or the source.
func (m Scattering) equation(s *blocks.Scope, in blocks.Input, centred bool) (e equation) {
	m.check(in)
	grid := in.TrainedGrid
	var modes [2]int
	for axis, name := range []string{"z", "x"} {
		modes[axis] = min(m.Modes, grid[axis])
		start := s.Constant(cosines(modes[axis], grid[axis]), 2, modes[axis], grid[axis])
		basis := func(s *blocks.Scope) *graph.Node {
			return graph.Add(start, graph.MulScalar(s.Weight(name, blocks.Filled(0), start.Shape().Dimensions...), basisStep))
		}
		e.into[axis], e.outOf[axis] = basis(s.In("into")), basis(s.In("out of"))
	}
	e.multiplier = graph.InsertAxes(s.Weight("multiplier", blocks.Normal(1e-2), 2, modes[0], modes[1]), 2)
	e.background = graph.InsertAxes(s.Weight("background", blocks.Filled(0), 2, grid[0], grid[1]), 2)
	e.potential, e.source, e.spread = m.scatterers(s, in, centred)
	s.Record("potential", channelsLast(e.potential))
	s.Record("background", graph.Mul(channelsLast(e.background), fieldUnit(in)))
	s.Record("multiplier", channelsLast(e.multiplier))
	return e
}

// localInputs are the standardised channels and params at the nodes of the training grid.
func localInputs(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Resample(s, in.Standard().Channels(), in.TrainedGrid)
}

// scatterers applies the pointwise network. Each edge adds a term of its own to the potential, as a boundary condition would.
func (m Scattering) scatterers(s *blocks.Scope, in blocks.Input, centred bool) (potential, source, spread *graph.Node) {
	c := graph.Transpose(localInputs(s, in), 0, 1) // [z, batch, x, channels]
	hidden := func(c *graph.Node) *graph.Node { return blocks.GELU(blocks.Linear(s.In("hidden"), c, m.Width)) }
	// The hidden features lose their mean. Otherwise a constant V and G = 1/V would fit any target that stands on both sides.
	mean := graph.ReduceMean(hidden(s.Frozen().Weight("probes", blocks.Filled(0), scatteringProbes, c.Shape().Dim(-1))), 0)
	output := func(s *blocks.Scope, features *graph.Node, start float64) *graph.Node {
		weight := s.Weight("weight", blocks.Normal(start), m.Width, 2)
		if centred {
			s = s.Frozen()
		}
		bias := graph.Sub(s.Weight("bias", blocks.Filled(0), 2), graph.Einsum("k,kp->p", mean, weight))
		y := graph.Add(graph.Einsum("kp,nk->pn", weight, graph.Reshape(features, -1, m.Width)), graph.Reshape(bias, 2, 1))
		return graph.Reshape(y, append([]int{2}, features.Shape().Dimensions[:3]...)...)
	}
	features := hidden(c)
	if potential = output(s.In("potential"), features, 0.1); m.RealPart {
		source = fixedSource(s, in.TrainedGrid)
	} else {
		source = output(s.In("source"), features, 0)
	}
	spread = graph.Sqrt(graph.MulScalar(graph.ReduceAndKeep(graph.Square(potential), graph.ReduceMean, 0, 1, 3), 2))
	for i, name := range edgeNames {
		axis := i / 2
		nodes := in.TrainedGrid[axis]
		at, place := i%2*(nodes-1), []int{1, 1, 1, 1}
		place[1+2*axis] = nodes
		mask := make([]float64, nodes)
		mask[at] = 1
		edge := output(s.In("potential", name), hidden(graph.SliceAxis(c, 2*axis, graph.AxisElem(at))), 0)
		potential = graph.Add(potential, graph.Mul(edge, s.Constant(mask, place...)))
	}
	return gradients.Stored(potential), source, spread
}

// cosines are the first orthonormal cosines on so many nodes, as a complex [2, modes, nodes].
func cosines(modes, nodes int) []float64 {
	values := make([]float64, 2*modes*nodes)
	for at := range modes * nodes {
		k, j := float64(at/nodes), float64(at%nodes)
		values[at] = math.Sqrt(min(k+1, 2)/float64(nodes)) * math.Cos(math.Pi*k*(j+0.5)/float64(nodes))
	}
	return values
}

// fieldUnit is one spread for both parts of the target, so that scaling keeps the phase.
func fieldUnit(in blocks.Input) *graph.Node {
	return graph.Sqrt(graph.ReduceAllMean(graph.Square(in.TargetScale.Spread)))
}

// scattered is the coefficients of G q.
func (e equation) scattered(q *graph.Node) *graph.Node {
	return complexProduct(e.multiplier, analyse(q, leftMatrix(e.into[0]), analysingMatrix(e.into[1])))
}

// field is O_zᵀ a O_x.
func (e equation) field(a *graph.Node) *graph.Node {
	return synthesise(a, leftMatrix(graph.Transpose(e.outOf[0], 1, 2)), synthesisingMatrix(e.outOf[1]))
}

// solve gives the u with u = incident + G(potential·u + source). Its unknowns are the coefficients of u − incident.
func (e equation) solve(s *blocks.Scope, solver blocks.Solver, damping float64, incident, source *graph.Node) *graph.Node {
	q := complexProduct(e.potential, incident)
	if source != nil {
		q = graph.Add(q, source)
	}
	solver.ComplexAxis = 1
	preconditioner := e.preconditioner(damping)
	y := solver.Solve(s.In("solve"), batchFirst(e.scattered(q)), func(y *graph.Node, with []*graph.Node) *graph.Node {
		a := gradients.Stored(complexProduct(with[0], planesFirst(y)))
		q := complexProduct(with[1], synthesise(a, with[2], with[3]))
		return batchFirst(graph.Sub(a, complexProduct(with[4], analyse(q, with[5], with[6]))))
	}, preconditioner, e.potential, leftMatrix(graph.Transpose(e.outOf[0], 1, 2)), synthesisingMatrix(e.outOf[1]),
		e.multiplier, leftMatrix(e.into[0]), analysingMatrix(e.into[1]))
	return graph.Add(incident, e.field(complexProduct(preconditioner, planesFirst(y))))
}

// preconditioner is 1/(1 + σd), where d is the diagonal of G in its own modes. It moves a constant σ from the
// potential into the background, as the convergent Born series does (Osnabrugge et al., 2016). The phase of σ makes σd
// positive where G resonates, which damps it. That holds however training has shared scales among V, D, O and P.
func (e equation) preconditioner(damping float64) *graph.Node {
	overlap := func(axis int) *graph.Node { return graph.ReduceSum(complexProduct(e.into[axis], e.outOf[axis]), 2) }
	d := complexProduct(e.multiplier, complexProduct(graph.Reshape(overlap(0), 2, -1, 1, 1), graph.Reshape(overlap(1), 2, 1, 1, -1)))
	resonance := graph.ReduceAndKeep(graph.Mul(d, squaredModulus(d)), graph.ReduceSum, 1, 3)
	sigma := graph.Mul(conjugate(resonance), graph.Mul(graph.MulScalar(e.spread, damping), graph.Rsqrt(graph.MaxScalar(squaredModulus(resonance), 1e-30))))
	shifted := graph.Add(complexProduct(sigma, d), complexNumber(d, 1, 0))
	// The floor keeps it bounded for a G that does not resonate in one phase.
	return graph.StopGradient(graph.Div(conjugate(shifted), graph.MaxScalar(squaredModulus(shifted), 0.25)))
}
