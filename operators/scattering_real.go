package operators

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
)

// With the real part alone, no target can stand on the equation's right side, and descent through
// the solve stalls unless it starts near the answer. Away from its source and its edges, though, the real
// part obeys a wave equation of its own. These stages fit that, and build the start from it.

// secondDifference is the stencil of order 8 for a second derivative, from its centre outwards.
var secondDifference = []float64{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560}

const (
	// potentialUnit is V for a relative change of 1 in the squared wavenumber.
	potentialUnit = 4
	// worstDefect is the most by which the targets may miss the fitted wave equation.
	worstDefect = 0.3
	// silent is the share of the targets' power below which they vanish on an edge.
	silent = 1e-3
)

func (m Scattering) realStages(solved float64) []Stage {
	return []Stage{
		{Prepare: setProbes},
		{Share: 1 - solved, Loss: m.stencilLoss},
		{Prepare: m.setBases},
		{Prepare: m.setFocus, Share: 0.1 * solved, Rate: 2, Loss: m.sourceLoss},
		{Share: 0.9 * solved, Rate: 0.015, Loss: m.realLoss},
	}
}

// logSpacings are the logarithms of (1/kh)² along the two axes, for the mean wavenumber k and the spacing h.
func logSpacings(s *blocks.Scope) *graph.Node { return s.Weight("spacings", blocks.Filled(0), 2) }

// stencilLoss is the defect of (∂_z² + ∂_x²)u/k² + (1 + V/potentialUnit)·u = 0 at the inner nodes, relative to u.
func (m Scattering) stencilLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	reach, u := len(secondDifference)-1, targetPlanes(s, in, target)
	potential, _, _ := blocks.Defaults(m).scatterers(s, in, true)
	shifted := func(x *graph.Node, by [2]int) *graph.Node {
		inner := func(axis int) graph.SliceAxisSpec {
			return graph.AxisRange(reach+by[axis], in.TrainedGrid[axis]-reach+by[axis])
		}
		return graph.Slice(x, graph.AxisElem(0), inner(0), graph.AxisRange(), inner(1))
	}
	centre := shifted(u, [2]int{})
	defect := graph.Mul(centre, graph.OnePlus(graph.DivScalar(shifted(potential, [2]int{}), potentialUnit)))
	for axis, factor := range graph.Split(graph.Exp(logSpacings(s)), 0, 2) {
		curvature := graph.MulScalar(centre, secondDifference[0])
		for j := 1; j <= reach; j++ {
			var ahead, behind [2]int
			ahead[axis], behind[axis] = j, -j
			curvature = graph.Add(curvature, graph.MulScalar(graph.Add(shifted(u, ahead), shifted(u, behind)), secondDifference[j]))
		}
		defect = graph.Add(defect, graph.Mul(curvature, graph.Reshape(factor)))
	}
	// A sum of moduli heeds the few nodes at a source less than a sum of squares would.
	size := func(x *graph.Node) *graph.Node { return graph.ReduceSum(graph.Abs(x), 0, 1, 3) }
	return graph.Div(size(defect), graph.MaxScalar(size(centre), 1e-15))
}

// setBases makes G the Green's function of the fitted wave equation in the mean medium.
// An edge on which the targets vanish starts as fixed, and any other as letting waves out.
func (m Scattering) setBases(h Host) error {
	logs, err := h.Weight("spacings")
	if err != nil {
		return err
	}
	var grid []int
	sizes, err := h.Evaluate(func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		u, edges := graph.Square(targetPlanes(s, in, target)), []*graph.Node{}
		grid = in.TrainedGrid
		for i := range 4 {
			edges = append(edges, graph.ReduceMean(graph.SliceAxis(u, 1+i/2*2, graph.AxisElem(i%2*(grid[i/2]-1))), 0, 1, 3))
		}
		return graph.Stack(append(edges, m.stencilLoss(s, in, target)), 1)
	})
	if err != nil {
		return err
	}
	means := centre(sizes).RawVector().Data
	power, defect := means[:4], means[4]
	if !(defect < worstDefect) {
		return fmt.Errorf("with one channel, Scattering needs the real part of a wave, but the targets miss the best wave equation by %.0f%%: "+
			"give both parts, a finer grid or more steps, or try operators.FNO", 100*defect)
	}
	var eigenvalues [2][]complex128
	for axis, name := range []string{"z", "x"} {
		nodes, wavenumber := grid[axis], math.Exp(-logs.At(axis, 0)/2)
		modes := min(blocks.Defaults(m).Modes, nodes)
		if halves := wavenumber * float64(nodes-1) / math.Pi; !(halves < float64(modes)) {
			return fmt.Errorf("axis %d spans %.0f half wavelengths, but Scattering has only %d modes along it: raise Modes to about twice that", axis, halves, modes)
		}
		var shapes [][]complex128
		if eigenvalues[axis], shapes, err = standingWaves(modes, nodes, wavenumber, [2]bool{power[2*axis] < silent, power[2*axis+1] < silent}); err != nil {
			return err
		}
		outOf := asRows(shapes)
		into := mat.DenseCopyOf(outOf)
		for i := range 2 * modes { // the trapezoid rule
			into.Set(i, 0, into.At(i, 0)/2)
			into.Set(i, nodes-1, into.At(i, nodes-1)/2)
		}
		for side, basis := range map[string]*mat.Dense{"into/": into, "out of/": outOf} {
			floats.Sub(basis.RawMatrix().Data, cosines(modes, nodes))
			basis.Scale(1/basisStep, basis)
			if err := h.SetWeight(side+name, basis); err != nil {
				return err
			}
		}
	}
	multiplier := make([][]complex128, len(eigenvalues[0]))
	for i, down := range eigenvalues[0] {
		for _, across := range eigenvalues[1] {
			multiplier[i] = append(multiplier[i], 1/(complex(potentialUnit, 0)*(down+across-1)))
		}
	}
	return errors.Join(h.SetWeight("multiplier", asRows(multiplier)), setEdges(h, logs))
}

// setEdges lets an open edge follow the local wavenumber, to first order, and keeps the inner potential real.
func setEdges(h Host, logs *mat.Dense) error {
	inner, err := h.Weight("potential/weight")
	if err != nil {
		return err
	}
	times := func(z complex128) *mat.Dense {
		var product mat.Dense
		product.Outer(1, inner.ColView(0), mat.NewVecDense(2, []float64{real(z), imag(z)}))
		return &product
	}
	err = h.SetWeight("potential/weight", times(1))
	for i, edge := range edgeNames {
		// A change δk adds i·δk·u to ∂u/∂n, which is i·δ(k²)/(kh) over the edge's half cell.
		err = errors.Join(err, h.SetWeight("potential/"+edge+"/weight", times(cmplx.Rect(math.Exp(logs.At(i/2, 0)/2), math.Pi/2))))
	}
	return err
}

// asRows stacks the real parts of a complex matrix above the imaginary parts.
func asRows(z [][]complex128) *mat.Dense {
	rows := mat.NewDense(2*len(z), len(z[0]), nil)
	for i, row := range z {
		for j, v := range row {
			rows.Set(i, j, real(v))
			rows.Set(len(z)+i, j, imag(v))
		}
	}
	return rows
}

// setFocus finds the source by time reversal: targets that are sent back through their own media meet there.
func (m Scattering) setFocus(h Host) error {
	const samples, sharpness = 32, 8
	m = blocks.Defaults(m)
	measured, err := h.Evaluate(func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		chosen := graph.ConvertDType(graph.LessThan(in.Index, graph.ConstAs(in.Index, samples)), target.DType())
		e, u := m.equation(s, in, false), graph.Mul(targetPlanes(s, in, target), graph.Reshape(chosen, 1, 1, -1, 1))
		source := graph.Identity(graph.ZerosLike(e.potential))
		field := e.solve(s, blocks.Solver{Tolerance: 0.03, Iterations: m.Iterations}, m.Damping, e.background, source)
		reversed := graph.Gradient(graph.ReduceAllSum(graph.Mul(realPart(field), u)), source)[0]
		return blocks.Join(flat(batchFirst(reversed)), graph.Reshape(graph.ReduceSum(graph.Square(u), 0, 1, 3), -1, 1))
	})
	if err != nil {
		return err
	}
	mean := centre(measured).RawVector().Data
	reversed, energy := mean[:len(mean)-1], mean[len(mean)-1]
	moduli := make([]float64, len(reversed)/2)
	for i := range moduli {
		moduli[i] = math.Hypot(reversed[i], reversed[len(moduli)+i])
	}
	// A source f whose field is the target has ⟨f, reversed⟩ = energy, which sets the scale.
	peak, focus, overlap := floats.Max(moduli), make([]float64, len(moduli)), 0.0
	for i, modulus := range moduli {
		focus[i] = math.Pow(modulus/peak, sharpness)
		overlap += focus[i] * modulus * modulus / peak
	}
	floats.Scale(energy/overlap, focus)
	floats.Scale(1/peak, reversed)
	return errors.Join(h.SetWeight("source/focus", mat.NewVecDense(len(focus), focus)), h.SetWeight("source/field", mat.NewVecDense(len(reversed), reversed)))
}

// fixedSource is a learned field under a frozen envelope.
func fixedSource(s *blocks.Scope, grid []int) *graph.Node {
	s = s.In("source")
	return graph.InsertAxes(graph.Mul(s.Weight("field", blocks.Filled(0), 2, grid[0], grid[1]), s.Frozen().Weight("focus", blocks.Filled(0), 1, grid[0], grid[1])), 2)
}

func realPart(u *graph.Node) *graph.Node { return graph.SliceAxis(u, 0, graph.AxisElem(0)) }

// realLoss is the relative error of Forward, from a rougher solve.
func (m Scattering) realLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	m = blocks.Defaults(m)
	e, u := m.equation(s, in, false), targetPlanes(s, in, target)
	field := e.solve(s, blocks.Solver{Tolerance: 0.01, Iterations: min(m.Iterations, 60)}, m.Damping, e.background, e.source)
	return relativeSize(graph.Sub(realPart(field), u), u)
}

// sourceLoss is realLoss with only the fixed source free.
func (m Scattering) sourceLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	fixedSource(s, in.TrainedGrid)
	return m.realLoss(s.Frozen(), in, target)
}
