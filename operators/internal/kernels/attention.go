package kernels

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Projection maps tokens to the queries, keys or values of every head.
type Projection struct {
	// Weight is [inputs, heads, width]. Without one, each head has the tokens themselves.
	Weight *graph.Node
	// Normalised gives each token the mean square 1. Its weight must be centred, and then so are the tokens.
	Normalised bool
	// Cos and Sin are rotary tables [1 or batch, tokens, 1, width] for halves of Half channels, or nil.
	Cos, Sin *graph.Node
	Half     int
}

// Attention is Σ Q·((KᵀV)·Out) + Bias over the heads, with queries from X, and keys and values from Source.
type Attention struct {
	X, Source             *graph.Node
	Queries, Keys, Values Projection
	// Out is [heads, V's width, width]. It and Bias may be nil.
	Out, Bias *graph.Node
	Epsilon   float64
	// Reference computes the same as a graph.
	Reference func(Attention) *graph.Node

	residual bool
}

// Serves reports whether a kernel suits the layer. Its threads take whole samples, so it needs enough of them.
func (a Attention) Serves() bool {
	if !Serves(a.Source) || a.X.Rank() != 3 || a.Source.Rank() != 3 {
		return false
	}
	batch, width := a.Source.Shape().Dim(0), max(widthOf(a.X), widthOf(a.Source))
	oneEach := func(x, tokens *graph.Node) bool {
		return x == nil || (x.Shape().Dim(0) == 1 || x.Shape().Dim(0) == batch) && x.Shape().Dim(1) == tokens.Shape().Dim(1)
	}
	return 2*batch >= served.Load().threads && width*width <= mostWeights && a.X.DType() == a.Source.DType() &&
		oneEach(a.X, a.X) && oneEach(a.Queries.Cos, a.X) && oneEach(a.Keys.Cos, a.Source) && (!a.shared() || a.Queries.Cos == nil || a.Queries.Cos.Shape().Dim(0) == 1)
}

// shared reports whether all samples have the same queries, which are then computed once.
func (a Attention) shared() bool { return a.X.Shape().Dim(0) < a.Source.Shape().Dim(0) }

// nodes points to every input that the layer has.
func (a *Attention) nodes() []**graph.Node {
	all := []**graph.Node{&a.X, &a.Source, &a.Out, &a.Bias}
	for _, p := range []*Projection{&a.Queries, &a.Keys, &a.Values} {
		all = append(all, &p.Weight, &p.Cos, &p.Sin)
	}
	return slices.DeleteFunc(all, func(node **graph.Node) bool { return *node == nil })
}

// Apply gives [batch, X's tokens, width].
func (a Attention) Apply() *graph.Node {
	k := kernel{dims: []int{a.Source.Shape().Dim(0), a.X.Shape().Dim(1), widthOf(a.X)}}
	// Tokens and tables that serve twice are one input. A weight is one for each use, as its gradient is written, not added.
	own := a
	for _, weight := range []**graph.Node{&own.Queries.Weight, &own.Keys.Weight, &own.Values.Weight} {
		if *weight != nil {
			*weight = graph.Identity(*weight)
		}
	}
	for _, node := range own.nodes() {
		if !slices.Contains(k.inputs, *node) {
			k.inputs = append(k.inputs, *node)
		}
	}
	k.write = func(p *pass) {
		own.write(p, func(node *graph.Node) *tensor {
			if node == nil {
				return nil
			}
			return p.inputs[slices.Index(k.inputs, node)]
		})
	}
	k.reference = func(inputs []*graph.Node) *graph.Node {
		b := own
		for _, node := range b.nodes() {
			*node = inputs[slices.Index(k.inputs, *node)]
		}
		if a.residual {
			return graph.Add(b.X, a.Reference(b))
		}
		return a.Reference(b)
	}
	return k.apply(a)
}

func (a Attention) write(p *pass, of func(*graph.Node) *tensor) {
	batch, n, m := a.Source.Shape().Dim(0), a.Source.Shape().Dim(1), a.X.Shape().Dim(1)
	heads, width, carried := a.Keys.Weight.Shape().Dim(1), widthOf(a.X), widthOf(a.Source)
	if a.Values.Weight != nil {
		carried = width
	}
	project := func(t *tape, x *value, by Projection, head int) *value {
		if by.Weight != nil {
			w := view{of(by.Weight), head * width, 0, x.columns, width, heads * width}
			x = t.times(x, t.weights(w), nil)
		}
		if by.Cos != nil {
			table := func(node *graph.Node) matrix {
				return tiled(whole(of(node), node.Shape().Dim(0)).in(p.value(of(node))))
			}
			x = t.turn(x, table(by.Cos), table(by.Sin), by.Half)
		}
		switch { // A turn keeps lengths, so the norm may follow it, and its result is all that the gradient needs.
		case by.Normalised:
			return t.unitSquare(x, a.Epsilon)
		case by.Weight != nil:
			return t.kept(x)
		}
		return x
	}
	ofSample := func(t *tensor, head int) view { // in a tensor [heads, batch, rows, columns]
		v := whole(t, heads*batch)
		v.offset, v.perGroup = head*batch*v.rows*v.columns, v.rows*v.columns
		return v
	}
	type stage struct {
		groups, rows int
		body         func(t *tape)
	}
	products := p.keep("products", heads, batch, width, carried) // KᵀV
	stages := []stage{{batch, n, func(t *tape) {
		z := t.tokens(whole(of(a.Source), batch))
		for h := range heads {
			t.giveProduct(ofSample(products, h), project(t, z, a.Keys, h), project(t, z, a.Values, h))
		}
	}}}
	mix := products
	if a.Out != nil {
		mix = p.keep("mix", heads, batch, width, width)
		stages = append(stages, stage{heads, batch * width, func(t *tape) {
			t.give(whole(mix, heads), t.times(t.tokens(whole(products, heads)), t.weights(whole(of(a.Out), heads)), nil))
		}})
	}
	var queries *tensor
	if a.shared() {
		queries = p.keep("queries", m, heads*width)
		stages = append(stages, stage{1, m, func(t *tape) {
			x := t.tokens(whole(of(a.X), 1))
			for h := range heads {
				t.give(whole(queries, 1).share(h, heads), project(t, x, a.Queries, h))
			}
		}})
	}
	stages = append(stages, stage{batch, m, func(t *tape) {
		x, y := t.tokens(whole(of(a.X), batch)), t.bias(of(a.Bias), 0, width)
		for h := range heads {
			if a.shared() {
				y = t.times(t.tokens(whole(queries, 1).share(h, heads)), t.weights(ofSample(mix, h)), y)
			} else {
				y = t.times(project(t, x, a.Queries, h), t.weights(ofSample(mix, h)), y)
			}
		}
		if a.residual {
			y = t.plus(y, x)
		}
		t.give(whole(p.output, batch), y)
	}})
	for i := range stages {
		if p.backward {
			i = len(stages) - 1 - i
		}
		// A sum over a group's tiles needs them in one part. The middle stages have none if they have one group.
		s := stages[i]
		t := p.tape(s.groups, s.rows, p.evenTile(s.groups, s.rows, tileOf(max(width, carried))), s.groups > 1 || i == 0 || i == len(stages)-1)
		t.stage = i
		s.body(t)
		t.finish()
	}
}
