// Package blocks holds the layers that operators are built from. A layer is a
// function of a [Scope], which names its weights, and of GoMLX graph nodes
// with channels on the last axis.
package blocks

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/internal/trace"
)

// Scope is a place in a model's tree of weights, such as "encoder/0/ff".
// Asking twice for one name gives one shared weight.
type Scope struct {
	pass   *trace.Pass
	prefix string
	frozen bool
}

// Root is the outermost scope of a pass. Package fit calls it; models do not.
func Root(pass *trace.Pass) *Scope { return &Scope{pass: pass} }

// In is the scope below s: In("encoder", 2) holds the weights "encoder/2/…".
func (s *Scope) In(names ...any) *Scope {
	inner := *s
	for _, name := range names {
		inner.prefix += fmt.Sprint(name) + "/"
	}
	return &inner
}

// Frozen is the same scope, with weights that are saved but not trained.
func (s *Scope) Frozen() *Scope {
	frozen := *s
	frozen.frozen = true
	return &frozen
}

// Weight declares a weight of the given shape, and returns its value.
func (s *Scope) Weight(name string, init Init, dims ...int) *graph.Node {
	if slices.ContainsFunc(dims, func(n int) bool { return n < 1 }) {
		Refuse("weight %s has shape %v: every size must be 1 or more", s.prefix+name, dims)
	}
	return s.pass.Declare(trace.Weight{Name: s.prefix + name, Dims: slices.Clone(dims), Init: init, Trained: !s.frozen})
}

// Constant is a table of numbers computed in Go, in row-major order.
func (s *Scope) Constant(values []float64, dims ...int) *graph.Node {
	bytes, _ := binary.Append(nil, binary.LittleEndian, values)
	name := fmt.Sprintf("constant %v %x", dims, sha256.Sum256(bytes))
	if s.pass.DType == dtypes.Float64 {
		return s.pass.Program.Constant(name, tensors.FromFlatDataAndDimensions(values, dims...))
	}
	single := make([]float32, len(values))
	for i, v := range values {
		single[i] = float32(v)
	}
	return s.pass.Program.Constant(name, tensors.FromFlatDataAndDimensions(single, dims...))
}

// Training reports whether this pass is a training step, where dropout acts.
func (s *Scope) Training() bool { return s.pass.Key != nil }

// Record names a value, so that an analysis can ask for it. It costs nothing otherwise.
func (s *Scope) Record(name string, value *graph.Node) {
	s.pass.Records[s.prefix+name] = value
	if s.pass.OnRecord != nil {
		s.pass.OnRecord(s.pass.Program, s.prefix+name, value)
	}
}

// Recorded is the value that the model recorded under name, once its Forward has run.
func (s *Scope) Recorded(name string) *graph.Node {
	value := s.pass.Records[s.prefix+name]
	if value == nil {
		Refuse("the model records nothing as %q; it records %q", s.prefix+name, slices.Sorted(maps.Keys(s.pass.Records)))
	}
	return value
}

// Refuse abandons a forward pass whose settings or shapes cannot work. The
// caller of training or prediction gets the message as an ordinary error.
func Refuse(format string, arguments ...any) { panic(fmt.Errorf(format, arguments...)) }
