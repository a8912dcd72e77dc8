package kernels

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// kernel is a function of some inputs, as a program and as a graph.
type kernel struct {
	inputs []*graph.Node
	dims   []int
	// write fills the plan of the forward pass, and is then asked again for that of the gradient.
	write     func(c *pass)
	reference func(inputs []*graph.Node) *graph.Node
}

// pass is a plan in the writing.
type pass struct {
	*plan
	// A forward pass is keeping if a gradient will follow.
	backward, keeping bool
	inputs            []*tensor
	output            *tensor
	// kept has the forward pass's own tensors, and earlier their nodes for the gradient.
	kept    map[any]*tensor
	earlier map[any]*graph.Node
}

// tensor is an array of a pass, and its gradient. Each takes its place on first use.
type tensor struct {
	node            *graph.Node
	dims            []int
	at, gradientAt  place
	isResult, begun bool // whether the gradient is returned, and whether a phase has written it
}

func (c *pass) value(t *tensor) place {
	if t.at.buffer == nil {
		t.at = c.argument(t.node)
	}
	return t.at
}

func (c *pass) gradient(t *tensor) place {
	switch {
	case t.gradientAt.buffer != nil:
	case t.isResult:
		t.gradientAt = c.result(t.dims...)
	default:
		t.gradientAt = c.room(size(t.dims))
	}
	return t.gradientAt
}

// keep is a tensor that the forward pass writes, and the gradient may read under the same key.
func (c *pass) keep(key any, dims ...int) *tensor {
	t := &tensor{dims: dims, node: c.earlier[key]}
	if !c.backward {
		t.at = c.result(dims...)
	}
	c.kept[key] = t
	return t
}

// spare is keep for what only the gradient needs, and nil where none follows. It must come after every keep.
func (c *pass) spare(key any, dims ...int) *tensor {
	if !c.keeping && !c.backward {
		return nil
	}
	return c.keep(key, dims...)
}

func size(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func (k kernel) pass(backward bool) *pass {
	c := &pass{plan: newPlan(), backward: backward, output: &tensor{dims: k.dims}, kept: map[any]*tensor{}, earlier: map[any]*graph.Node{}}
	for _, node := range k.inputs {
		c.inputs = append(c.inputs, &tensor{node: node, dims: node.Shape().Dimensions, isResult: true})
	}
	return c
}

// apply adds the kernel to the graph, with a note on its result.
func (k kernel) apply(note any) *graph.Node {
	plain, forward := k.pass(false), k.pass(false)
	forward.keeping = true
	for _, p := range []*pass{plain, forward} {
		for _, node := range plain.arguments {
			p.argument(node)
		}
		p.output.at = p.result(k.dims...)
		k.write(p)
	}
	made, keep := forward.callInstead(plain.plan)
	y := made[forward.output.at.buffer]
	return gradients.Of(k.inputs, y, note, func(v *graph.Node) []*graph.Node {
		keep()
		back := k.pass(true)
		back.output.node, back.output.gradientAt = y, back.argument(v)
		for key, t := range forward.kept {
			back.earlier[key] = made[t.at.buffer]
		}
		k.write(back)
		found := back.call()
		results := make([]*graph.Node, len(k.inputs))
		var byGraph []*graph.Node
		for i, t := range back.inputs {
			if t.gradientAt.buffer != nil {
				results[i] = k.differentiable(i, found[t.gradientAt.buffer], v)
				continue
			}
			// One that is seldom wanted, such as that of rotary tables. XLA drops it if it is not.
			if byGraph == nil {
				byGraph = k.referenceGradients(k.inputs, v)
			}
			results[i] = byGraph[i]
		}
		return results
	})
}

// differentiable gives input i's gradient the derivatives of the reference's.
func (k kernel) differentiable(i int, gradient, v *graph.Node) *graph.Node {
	inputs := append(slices.Clone(k.inputs), v)
	return gradients.Of(inputs, gradient, nil, func(u *graph.Node) []*graph.Node {
		return partials(inputs, u, func(at []*graph.Node) *graph.Node { return k.referenceGradients(at[:len(at)-1], at[len(at)-1])[i] })
	})
}

func (k kernel) referenceGradients(inputs []*graph.Node, v *graph.Node) []*graph.Node {
	return partials(inputs, v, k.reference)
}

// partials is the gradient of v·f at each of f's inputs, with the others and v held still, whatever they depend on.
func partials(inputs []*graph.Node, v *graph.Node, f func([]*graph.Node) *graph.Node) []*graph.Node {
	copies := make([]*graph.Node, len(inputs))
	for i, input := range inputs {
		copies[i] = graph.Identity(input)
	}
	return graph.Gradient(graph.ReduceAllSum(graph.Mul(f(copies), v)), copies...)
}
