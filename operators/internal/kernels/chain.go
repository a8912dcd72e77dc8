package kernels

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// Kind is what a [Step] does to tokens x.
type Kind int

// The kinds, and their weights. Those in brackets may be left out.
const (
	Linear   Kind = iota // x·W + b: W, [b]
	Gated                // GELU(g) ⊙ h, for the halves (g, h) of a Linear: W, b
	Norm                 // a layer norm: [scale, shift]
	GELU                 //
	ReLU                 //
	Spectral             // Kx + b + x·W: K's weight, [b, [W]]
)

// Step is one layer.
type Step struct {
	Kind    Kind
	Weights []*graph.Node
	// Reference is the layer as a graph. It takes its weights from its argument.
	Reference func(x *graph.Node, weights []*graph.Node) *graph.Node
	Epsilon   float64
	// Transform belongs to a Spectral step. Without one, the step is left to its Reference.
	Transform Transform
}

func (s Step) activates() bool { return s.Kind == GELU || s.Kind == ReLU }

func (s Step) multiplies() bool { return s.Kind == Linear || s.Kind == Gated }

// chain is the steps that led from some tokens to a kernel's result, on which it is noted.
type chain struct {
	from     *graph.Node
	steps    []Step
	residual bool
}

// mostProducts bounds the work that is done twice when a value inside a chain has another use too.
const mostProducts = 3

// takes reports whether one kernel can run the chain and then next.
func (c chain) takes(next Step) bool {
	last, products := c.steps[len(c.steps)-1], 0
	for _, step := range c.steps {
		if step.multiplies() {
			products++
		}
	}
	switch {
	case c.residual:
		return false
	case next.activates():
		return last.Kind == Linear || last.Kind == Spectral && next.Kind == GELU
	case next.Kind == Spectral:
		return len(c.steps) == 1 && (last.Kind == Norm || last.Kind == ReLU)
	}
	return next.multiplies() && last.Kind != Linear && c.spectralAt() < 0 && products < mostProducts
}

func (c chain) spectralAt() int {
	return slices.IndexFunc(c.steps, func(s Step) bool { return s.Kind == Spectral })
}

// Then applies a step to x. If x came from a kernel that can take the step too, the result
// comes from one kernel for both, and XLA drops the first unless x has another use.
func Then(x *graph.Node, step Step) *graph.Node {
	if Serves(x) && step.fits(x) {
		if c, ok := gradients.Note(x).(chain); ok {
			if c.takes(step) {
				c.steps = append(slices.Clone(c.steps), step)
				return c.apply()
			} else if y := c.fold(step); y != nil {
				return y
			} else if y := c.absorb(step); y != nil {
				return y
			}
		}
		switch alone := (chain{from: x, steps: []Step{step}}); step.Kind {
		case GELU: // XLA fuses it with its neighbours.
		case ReLU: // The next kernel may apply it as it reads x.
			return gradients.WithNote(graph.Identity(step.Reference(x, nil)), alone)
		default:
			return alone.apply()
		}
	}
	return step.Reference(x, step.Weights)
}

// fits leaves to the reference what is too large, and what it will refuse.
func (s Step) fits(x *graph.Node) bool {
	if slices.ContainsFunc(s.Weights, func(w *graph.Node) bool { return w.DType() != x.DType() || w.Shape().Size() == 0 }) {
		return false
	}
	if s.multiplies() {
		w := s.Weights[0].Shape()
		return w.Rank() == 2 && w.Dim(0) == widthOf(x) && w.Size() <= mostWeights
	}
	return s.Kind != Spectral || s.Transform.Columns > 0 && widthOf(x)*widthOf(x) <= mostWeights
}

// Residual is x + y, in y's own kernel if that started from x.
func Residual(x, y *graph.Node) *graph.Node {
	if Serves(x) && x.Shape().Equal(y.Shape()) {
		switch c := gradients.Note(y).(type) {
		case chain:
			if c.from == x && !c.residual {
				c.residual = true
				return c.apply()
			}
		case Attention:
			if c.X == x && !c.residual {
				c.residual = true
				return c.Apply()
			}
		}
	}
	return graph.Add(x, y)
}

// each pairs the steps with their own among a list that starts with the tokens.
func each[T any](steps []Step, inputs []T) (weights [][]T) {
	inputs = inputs[1:]
	for _, step := range steps {
		weights, inputs = append(weights, inputs[:len(step.Weights)]), inputs[len(step.Weights):]
	}
	return weights
}

func (c chain) apply() *graph.Node {
	k := kernel{inputs: []*graph.Node{c.from}, dims: slices.Clone(c.from.Shape().Dimensions), write: c.pointwise}
	for _, step := range c.steps {
		k.inputs = append(k.inputs, step.Weights...)
		switch step.Kind {
		case Linear:
			k.dims[len(k.dims)-1] = widthOf(step.Weights[0])
		case Gated:
			k.dims[len(k.dims)-1] = widthOf(step.Weights[0]) / 2
		case Spectral:
			k.dims[len(k.dims)-1], k.write = widthOf(step.Weights[0]), c.spectral
		}
	}
	k.reference = func(inputs []*graph.Node) *graph.Node {
		y := inputs[0]
		for i, weights := range each(c.steps, inputs) {
			y = c.steps[i].Reference(y, weights)
		}
		if c.residual {
			return graph.Add(inputs[0], y)
		}
		return y
	}
	return k.apply(c)
}

// tileFloats is the size of a tile's widest value. A few such fit the second-level cache with room to spare.
const tileFloats = 20_000

func tileOf(width int) int { return min(max(tileFloats/width, 32), 512) }

// pointwise writes a chain that acts on each token alone.
func (c chain) pointwise(p *pass) {
	widest := widthOf(c.from)
	for _, step := range c.steps {
		if step.Kind == Linear {
			widest = max(widest, widthOf(step.Weights[0]))
		}
	}
	rows := rowsOf(c.from)
	t := p.tape(1, rows, p.evenTile(1, rows, tileOf(widest)), false)
	x := t.tokens(whole(p.inputs[0], 1))
	y := x
	for i, weights := range each(c.steps, p.inputs) {
		y = t.step(y, c.steps[i], weights)
	}
	if c.residual {
		y = t.plus(y, x)
	}
	t.give(whole(p.output, 1), y)
	t.finish()
}

func (t *tape) step(x *value, s Step, weights []*tensor) *value {
	w := append(slices.Clone(weights), nil, nil)
	linear := func(i, count int) *value {
		share := whole(w[0], 1).share(i, count)
		return t.times(x, t.weights(share), t.bias(w[1], share.offset, share.columns))
	}
	switch s.Kind {
	case Linear:
		return linear(0, 1)
	case Gated:
		return t.multiply(t.gelu(linear(0, 2)), linear(1, 2))
	case Norm:
		return t.norm(x, s.Epsilon, w[0], w[1])
	case GELU:
		return t.gelu(x)
	}
	return t.relu(x)
}
