// Package gradients mends GoMLX's gradient rules for the whole process, so
// that users' own models get them too. It replaces the rules that are slow or
// silently wrong, and adds the missing ones.
package gradients

import (
	"errors"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// rule maps the gradient v at a node's output to the gradients at its inputs.
type rule func(node, v *graph.Node) []*graph.Node

func init() {
	for op, r := range map[graph.NodeType]rule{
		graph.NodeTypeDotGeneral:  product,
		graph.NodeTypeFFT:         fourier,
		graph.NodeTypeConvGeneral: convolution(stock(graph.NodeTypeConvGeneral)),
		graph.NodeTypePad:         pad,
		graph.NodeTypeClamp:       clamp,
		graph.NodeTypeIdentity:    func(_, v *graph.Node) []*graph.Node { return []*graph.Node{v} },
		graph.NodeTypeReverse: func(node, v *graph.Node) []*graph.Node {
			return []*graph.Node{graph.Reverse(v, setting[[]int](node, "axes")...)}
		},
		graph.NodeTypeRsqrt: func(node, v *graph.Node) []*graph.Node {
			return []*graph.Node{graph.Mul(v, graph.MulScalar(graph.Div(node, node.Inputs()[0]), -0.5))}
		},
		graph.NodeTypeExpm1: func(node, v *graph.Node) []*graph.Node {
			return []*graph.Node{graph.Mul(v, graph.Exp(node.Inputs()[0]))}
		},
	} {
		register(op, r)
	}
	for _, op := range []graph.NodeType{
		graph.NodeTypeMul, graph.NodeTypeDiv, graph.NodeTypeDotGeneral, graph.NodeTypeConvGeneral, graph.NodeTypePow,
		graph.NodeTypeExp, graph.NodeTypeExpm1, graph.NodeTypeLog, graph.NodeTypeLog1p, graph.NodeTypeSqrt,
		graph.NodeTypeRsqrt, graph.NodeTypeSin, graph.NodeTypeCos, graph.NodeTypeTanh, graph.NodeTypeLogistic,
	} {
		register(op, holomorphic(stock(op)))
	}
}

func register(op graph.NodeType, r rule) {
	graph.VJPRegistration[op] = func(node *graph.Node, v []*graph.Node, _ shapes.Shape) []*graph.Node { return r(node, v[0]) }
}

// stock is the rule now registered for op.
func stock(op graph.NodeType) rule {
	registered := graph.VJPRegistration[op]
	return func(node, v *graph.Node) []*graph.Node {
		return registered(node, []*graph.Node{v}, shapes.Make(v.DType()))
	}
}

// setting reads an argument of a node's operation. GoMLX keeps them private.
func setting[T any](node *graph.Node, name string) T {
	return *private[T](privateField(node, "inputs").Interface(), name)
}

// holomorphic turns v·f′ into v·conj(f′): GoMLX carries ∂L/∂Re + i ∂L/∂Im.
func holomorphic(real rule) rule {
	return func(node, v *graph.Node) []*graph.Node {
		if !v.DType().IsComplex() {
			return real(node, v)
		}
		gradients := real(node, graph.Conj(v))
		for i, gradient := range gradients {
			if gradient != nil {
				gradients[i] = graph.Conj(gradient)
			}
		}
		return gradients
	}
}

// product differentiates a matrix product as two more products. GoMLX
// multiplies and reduces, which makes a step 4 to 15 times slower.
func product(node, v *graph.Node) []*graph.Node {
	lhs, rhs := node.Inputs()[0], node.Inputs()[1]
	lhsSum, rhsSum := setting[[]int](node, "lhsContractingAxes"), setting[[]int](node, "rhsContractingAxes")
	lhsBatch, rhsBatch := setting[[]int](node, "lhsBatchAxes"), setting[[]int](node, "rhsBatchAxes")
	lhsFree, rhsFree := otherAxes(lhs, lhsSum, lhsBatch), otherAxes(rhs, rhsSum, rhsBatch)

	// The axes of v are: batch, lhs's free axes, rhs's free axes.
	axes := otherAxes(v, nil, nil)
	batch, vLhs, vRhs := axes[:len(lhsBatch)], axes[len(lhsBatch):len(axes)-len(rhsFree)], axes[len(axes)-len(rhsFree):]
	v = graph.ConvertDType(v, lhs.DType())
	return []*graph.Node{
		contract(lhsBatch, factor{v, vRhs, batch, lhsFree}, factor{rhs, rhsFree, rhsBatch, partners(rhsSum, lhsSum)}),
		contract(rhsBatch, factor{lhs, lhsFree, lhsBatch, partners(lhsSum, rhsSum)}, factor{v, vLhs, batch, rhsFree}),
	}
}

// factor is an operand of a product. Its free axes become the result's axes to.
type factor struct {
	x                 *graph.Node
	summed, batch, to []int
}

// contract multiplies in the order that spares the result a transpose, if one does.
func contract(batch []int, a, b factor) *graph.Node {
	if slices.IsSorted(slices.Concat(batch, b.to, a.to)) {
		a, b = b, a
	}
	if len(batch) > 0 { // XLA transposes the operands of batched products
		a.x, b.x = Stored(a.x), Stored(b.x)
	}
	return reorder(graph.DotGeneral(a.x, a.summed, a.batch, b.x, b.summed, b.batch), batch, a.to, b.to)
}

func otherAxes(x *graph.Node, summed, batch []int) (free []int) {
	for axis := range x.Rank() {
		if !slices.Contains(summed, axis) && !slices.Contains(batch, axis) {
			free = append(free, axis)
		}
	}
	return free
}

// partners lists the axes paired with own's, in the rising order of own's.
func partners(own, paired []int) (axes []int) {
	for _, axis := range slices.Sorted(slices.Values(own)) {
		axes = append(axes, paired[slices.Index(own, axis)])
	}
	return axes
}

// reorder transposes x, whose axes stand for the listed ones, into rising order.
func reorder(x *graph.Node, groups ...[]int) *graph.Node {
	stands := slices.Concat(groups...)
	if slices.IsSorted(stands) {
		return x
	}
	permutation := make([]int, len(stands))
	for at, axis := range stands {
		permutation[axis] = at
	}
	return graph.TransposeAllAxes(x, permutation...)
}

// fourier is the adjoint of a transform over any number of axes; GoMLX's covers one.
func fourier(node, v *graph.Node) []*graph.Node {
	lengths := setting[[]int](node, "fftLength")
	points := shapes.Make(v.DType(), lengths...).Size()
	last := lengths[len(lengths)-1]
	switch setting[backends.FFTType](node, "fftType") {
	case backends.FFTForward:
		return []*graph.Node{graph.MulScalar(graph.InverseFFT(v, lengths...), float64(points))}
	case backends.FFTInverse:
		return []*graph.Node{graph.MulScalar(graph.FFT(v, lengths...), 1/float64(points))}
	case backends.FFTForwardReal:
		padding := make([]backends.PadAxis, v.Rank())
		padding[v.Rank()-1].End = last - v.Shape().Dim(-1)
		whole := graph.Pad(v, graph.ScalarZero(v.Graph(), v.DType()), padding...)
		return []*graph.Node{graph.MulScalar(graph.Real(graph.InverseFFT(whole, lengths...)), float64(points))}
	default:
		// Every frequency but 0 and Nyquist also stands for its mirror image.
		counts := make([]float64, last/2+1)
		for k := range counts {
			if counts[k] = 2 / float64(points); k == 0 || 2*k == last {
				counts[k] /= 2
			}
		}
		spectrum := graph.RealFFT(v, lengths...)
		weights := graph.ConvertDType(graph.ConstAs(v, counts), spectrum.DType())
		return []*graph.Node{graph.Mul(spectrum, graph.ExpandLeftToRank(weights, v.Rank()))}
	}
}

// convolution corrects the input's gradient, which GoMLX shifts for an even kernel.
func convolution(old rule) rule {
	return func(node, v *graph.Node) []*graph.Node {
		x, kernel := node.Inputs()[0], node.Inputs()[1]
		axes := setting[backends.ConvolveAxesConfig](node, "axes")
		strides, dilations := setting[[]int](node, "strides"), setting[[]int](node, "kernelDilations")
		if len(setting[[]int](node, "inputDilations")) > 0 {
			panic(errors.New("a transposed convolution has no gradient: repeat the input's points, then convolve"))
		}
		even := false
		padding := make([][2]int, len(axes.InputSpatial))
		for i := range padding {
			span := (kernel.Shape().Dim(axes.KernelSpatial[i])-1)*entry(dilations, i, 1) + 1
			before := entry(setting[[][2]int](node, "paddings"), i, [2]int{})[0]
			covered := (v.Shape().Dim(axes.OutputSpatial[i])-1)*entry(strides, i, 1) + 1
			padding[i] = [2]int{span - 1 - before, x.Shape().Dim(axes.InputSpatial[i]) + before - covered}
			even = even || span%2 == 0
		}
		gradients := old(node, v)
		if !even {
			return gradients
		}
		if setting[int](node, "channelGroupCount") > 1 || setting[int](node, "batchGroupCount") > 1 {
			panic(errors.New("a grouped convolution with an even kernel has no gradient: use an odd size"))
		}
		back := axes
		back.KernelInputChannels, back.KernelOutputChannels = axes.KernelOutputChannels, axes.KernelInputChannels
		back.InputBatch, back.InputChannels, back.InputSpatial = axes.OutputBatch, axes.OutputChannels, axes.OutputSpatial
		back.OutputBatch, back.OutputChannels, back.OutputSpatial = axes.InputBatch, axes.InputChannels, axes.InputSpatial
		gradients[0] = graph.ConvGeneral(v, graph.Reverse(kernel, axes.KernelSpatial...), back, nil, padding, strides, dilations, 1, 1)
		return gradients
	}
}

func entry[T any](list []T, i int, otherwise T) T {
	if i < len(list) {
		return list[i]
	}
	return otherwise
}

func pad(node, v *graph.Node) []*graph.Node {
	config := setting[[]backends.PadAxis](node, "axesConfig")
	crop, skip := make([]backends.PadAxis, v.Rank()), make([]graph.SliceAxisSpec, v.Rank())
	for axis := range crop {
		p := entry(config, axis, backends.PadAxis{})
		crop[axis] = backends.PadAxis{Start: -p.Start, End: -p.End}
		skip[axis] = graph.AxisRange().Stride(p.Interior + 1)
	}
	inner := graph.Slice(graph.Pad(v, graph.ScalarZero(v.Graph(), v.DType()), crop...), skip...)
	return []*graph.Node{inner, graph.Sub(graph.ReduceAllSum(v), graph.ReduceAllSum(inner))}
}

func clamp(node, v *graph.Node) []*graph.Node {
	low, x, high := node.Inputs()[0], node.Inputs()[1], node.Inputs()[2]
	below, above := graph.LessThan(x, low), graph.GreaterThan(x, high)
	share := func(input, chosen *graph.Node) *graph.Node {
		part := graph.Where(chosen, v, graph.ZerosLike(v))
		if input.IsScalar() {
			return graph.ReduceAllSum(part)
		}
		return part
	}
	return []*graph.Node{share(low, below), share(x, graph.Not(graph.Or(below, above))), share(high, above)}
}
