package blocks

import (
	"math"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"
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
	width, n := x.Shape().Dim(-1), source.Shape().Dim(1)
	heads := func(name string, tokens *graph.Node) *graph.Node {
		inputs := tokens.Shape().Dim(-1)
		init := FanIn(inputs)
		if strings.Contains(a.NearIdentity, name) {
			init = NearIdentity()
		}
		projected := Apply(tokens, s.In(name).Weight("weight", init, inputs, a.Heads*width))
		return graph.Reshape(projected, tokens.Shape().Dim(0), -1, a.Heads, width)
	}
	q, k, v := heads("query", x), heads("key", source), heads("value", source)
	switch a.Kind {
	case Galerkin:
		k, v = Normalise(k, 1e-5), Normalise(v, 1e-5)
	case Fourier:
		q, k = Normalise(q, 1e-5), Normalise(k, 1e-5)
	case Softmax:
	default:
		Refuse("attention is %q: it must be %q, %q or %q", a.Kind, Galerkin, Fourier, Softmax)
	}
	q, k = a.Queries.Apply(q), a.Keys.Apply(k)
	s.Record("queries", q)
	s.Record("keys", k)
	s.Record("values", v)

	q = graph.BroadcastToDims(q, k.Shape().Dim(0), q.Shape().Dim(1), a.Heads, width)
	var mixed *graph.Node
	if a.Kind == Softmax {
		scores := graph.MulScalar(graph.Einsum("bmhd,bnhd->bhmn", q, k), 1/math.Sqrt(float64(width)))
		mixed = graph.Einsum("bhmn,bnhe->bmhe", graph.Softmax(scores, -1), v)
	} else {
		mixed = graph.Einsum("bmhd,bhde->bmhe", q, graph.MulScalar(graph.Einsum("bnhd,bnhe->bhde", k, v), 1/float64(n)))
	}
	mixed = graph.Reshape(mixed, k.Shape().Dim(0), -1, a.Heads*width)
	if a.Heads == 1 && !a.Output {
		return mixed
	}
	return Linear(s.In("out"), mixed, width)
}
