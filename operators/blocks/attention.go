package blocks

import (
	"math"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// AttentionKind is how queries Q, keys K and values V are combined over n
// tokens. N normalises each token's channels.
type AttentionKind string

const (
	// Galerkin is Q·(N(K)ᵀN(V))/n (Cao, 2021). Its cost is linear in n.
	Galerkin AttentionKind = "galerkin"
	// Fourier is N(Q)·(N(K)ᵀV)/n (Cao, 2021). Its cost is linear in n.
	Fourier AttentionKind = "fourier"
	// Softmax is softmax(QKᵀ/√d)·V (Vaswani et al., 2017). Its cost is quadratic in n.
	Softmax AttentionKind = "softmax"
)

// Attention is one attention layer. Each head is as wide as the queries' tokens.
//
// It records "queries", "keys" and "values" as they are multiplied, normalised
// and turned, each [1 or batch, tokens, heads, width].
type Attention struct {
	Kind  AttentionKind `default:"galerkin"`
	Heads int           `default:"1"`
	// Output adds a Linear "out" after a single head. Several heads always have it.
	Output bool
	// NearIdentity lists which of "query", "key" and "value" start as [NearIdentity].
	NearIdentity string
	// Queries and Keys encode the positions of the two sets of tokens.
	Queries, Keys Rotary
}

// Apply lets the tokens of x [1 or batch, m, width] attend to those of source
// [batch, n, any width]. Self attention passes the same tokens twice.
func (a Attention) Apply(s *Scope, x, source *graph.Node) *graph.Node {
	a = Defaults(a)
	if a.Kind != Galerkin && a.Kind != Fourier && a.Kind != Softmax {
		Refuse("attention is %q: it must be %q, %q or %q", a.Kind, Galerkin, Fourier, Softmax)
	}
	width := x.Shape().Dim(-1)
	wq, wk, wv := a.weight(s, "query", x, width), a.weight(s, "key", source, width), a.weight(s, "value", source, width)
	q := a.Queries.Apply(heads(x, wq, a.Kind == Fourier))
	k := a.Keys.Apply(heads(source, wk, a.Kind != Softmax))
	v := heads(source, wv, a.Kind == Galerkin)
	s.Record("queries", q)
	s.Record("keys", k)
	s.Record("values", v)

	var out, bias *graph.Node // out is [heads, width, width]
	if a.Heads > 1 || a.Output {
		out, bias = linearWeights(s.In("out"), a.Heads*width, width)
		out = graph.Reshape(out, a.Heads, width, width)
	}
	var y *graph.Node
	switch a.Kind {
	case Softmax:
		y = softmaxAttention(q, k, v, out)
	case Galerkin:
		y = linearAttention(q, k, v, out)
	case Fourier: // Kᵀ(Z·Wv)·Wo = (KᵀZ)·(Wv·Wo), so the values are never formed
		both := graph.Transpose(wv, 0, 1)
		if out != nil {
			both = graph.Einsum("hzv,hvo->hzo", both, out)
		}
		y = linearAttention(q, k, graph.InsertAxes(source, 2), both)
	}
	if bias == nil {
		return y
	}
	return addBias(y, bias)
}

// weight declares the map from tokens to heads, and gives it as [inputs, heads, width].
func (a Attention) weight(s *Scope, name string, tokens *graph.Node, width int) *graph.Node {
	inputs := tokens.Shape().Dim(-1)
	init := FanIn(inputs)
	if strings.Contains(a.NearIdentity, name) {
		init = NearIdentity()
	}
	return graph.Reshape(s.In(name).Weight("weight", init, inputs, a.Heads*width), inputs, a.Heads, width)
}

// heads maps tokens to [batch, tokens, heads, width]. Centring the weight centres every token.
func heads(tokens, weight *graph.Node, normalised bool) *graph.Node {
	dims := weight.Shape().Dimensions
	if normalised {
		weight = centre(weight)
	}
	y := graph.Reshape(Apply(tokens, graph.Reshape(weight, dims[0], -1)), tokens.Shape().Dim(0), -1, dims[1], dims[2])
	if normalised {
		return unitSquare(y, 1e-5)
	}
	return y
}

// linearAttention is Σ Q·((KᵀV)·out)/n over the heads. V has every head, or one
// that they share. Out is [heads, V's width, width], or nil for the identity.
func linearAttention(q, k, v, out *graph.Node) *graph.Node {
	batch, n, count, width := k.Shape().Dim(0), k.Shape().Dim(1), k.Shape().Dim(2), k.Shape().Dim(3)
	var mix *graph.Node // KᵀV, [batch, heads, width, V's width]
	if v.Shape().Dim(2) == 1 {
		mix = graph.Einsum("bnk,bnv->bkv", gradients.Stored(mergeHeads(k)), gradients.Stored(mergeHeads(v)))
		mix = graph.Reshape(mix, batch, count, width, -1)
	} else {
		mix = graph.Einsum("bnhk,bnhv->bhkv", gradients.Stored(k), gradients.Stored(v))
	}
	// Every transpose here leaves the last axis alone, so it moves whole rows.
	switch {
	case out == nil:
		mix = graph.DivScalar(mix, n)
	case count == 1:
		mix = Apply(mix, graph.DivScalar(graph.Squeeze(out, 0), n))
	default:
		rows := graph.Reshape(graph.TransposeAllAxes(mix, 1, 2, 0, 3), count, width*batch, -1)
		mix = graph.Einsum("hrv,hvo->hro", rows, graph.DivScalar(out, n))
		mix = graph.Transpose(graph.Reshape(mix, count*width, batch, width), 0, 1)
	}
	return batchProduct(mergeHeads(q), graph.Reshape(mix, batch, count*width, width))
}

func softmaxAttention(q, k, v, out *graph.Node) *graph.Node {
	width := q.Shape().Dim(3)
	q = graph.BroadcastToDims(graph.DivScalar(q, math.Sqrt(float64(width))), k.Shape().Dim(0), q.Shape().Dim(1), q.Shape().Dim(2), width)
	scores := graph.Einsum("bmhd,bnhd->bhmn", gradients.Stored(q), gradients.Stored(k))
	mixed := mergeHeads(graph.Einsum("bhmn,bnhe->bmhe", graph.Softmax(scores, -1), v))
	if out == nil {
		return mixed
	}
	return Apply(mixed, graph.Reshape(out, -1, width))
}

// mergeHeads turns [batch, tokens, heads, width] into [batch, tokens, heads·width].
func mergeHeads(x *graph.Node) *graph.Node {
	return graph.Reshape(x, x.Shape().Dim(0), x.Shape().Dim(1), -1)
}
