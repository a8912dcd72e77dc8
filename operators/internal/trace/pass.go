package trace

import (
	"fmt"
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// WeightPrefix sets weights apart from a program's other inputs.
const WeightPrefix = "weight "

// mostArrays is far more than XLA compiles in reasonable time.
const mostArrays = 10_000

// Weight is a tensor that a model has declared.
type Weight struct {
	Name    string
	Dims    []int
	Init    func(random *rand.Rand, dims []int) []float64
	Trained bool
	// Node is the weight in the pass's number type.
	Node *graph.Node
}

// Solve is a linear solve in a pass, whose Residual [batch] should be at most Allowed.
type Solve struct {
	Name       string
	Residual   *graph.Node
	Allowed    float64
	Iterations int
}

// Pass collects what one evaluation of a model declares.
type Pass struct {
	Program *Program
	// DType is float32, or float64 in gradient checks. Weights are stored as float32.
	DType dtypes.DType
	// Key is a uint32 scalar that seeds the step's random numbers. It is nil outside training.
	Key *graph.Node
	// Draws counts the requests for random numbers so far.
	Draws int
	// Adjust, when set, replaces each weight's value.
	Adjust func(w *Weight) *graph.Node
	// OnRecord, when set, hears of each value that the model records, before the model uses it.
	OnRecord func(p *Program, name string, x *graph.Node)

	Weights []*Weight
	Records map[string]*graph.Node
	Solves  []Solve

	byName map[string]*Weight
}

// NewPass starts a float32 pass in evaluation mode.
func NewPass(p *Program) *Pass {
	return &Pass{Program: p, DType: dtypes.Float32, Records: map[string]*graph.Node{}, byName: map[string]*Weight{}}
}

// Declare returns the weight's value. A name declared twice is one shared weight.
func (p *Pass) Declare(w Weight) *graph.Node {
	input := p.Program.Input(WeightPrefix+w.Name, dtypes.Float32, w.Dims...)
	if known := p.byName[w.Name]; known != nil {
		known.Trained = known.Trained || w.Trained
		return known.Node
	}
	if len(p.Weights) == mostArrays {
		panic(fmt.Errorf("the model has over %d arrays of weights, which is the limit: make it shallower", mostArrays))
	}
	w.Node = graph.ConvertDType(input, p.DType)
	if p.Adjust != nil {
		w.Node = p.Adjust(&w)
	}
	p.byName[w.Name], p.Weights = &w, append(p.Weights, &w)
	return w.Node
}

// Trained lists the weights that an optimizer moves, in the order of their declaration.
func (p *Pass) Trained() (names []string, values []*graph.Node) {
	for _, w := range p.Weights {
		if w.Trained {
			names, values = append(names, w.Name), append(values, w.Node)
		}
	}
	return names, values
}
