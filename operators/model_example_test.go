package operators_test

import (
	"fmt"
	"log"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// Smoother is a residual stack of convolutions.
type Smoother struct {
	Width  int `default:"16"`
	Layers int `default:"2"`
}

func (m Smoother) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	h := blocks.Linear(s.In("lift"), blocks.Join(in.Standard().Channels(), in.Positions()), m.Width)
	for i := range m.Layers {
		h = graph.Add(h, blocks.Convolution{Size: 5}.Apply(s.In("layer", i), blocks.GELU(h), m.Width))
	}
	return in.TargetScale.Decode(blocks.Linear(s.In("output"), h, in.Outputs))
}

// A model of one's own stands beside the built-in ones.
func ExampleModel() {
	d, err := device.Open()
	if err != nil {
		log.Fatal(err)
	}
	set := dataset.Set{Inputs: dataset.Zeros(1, 201, 1), Params: dataset.Zeros(1, 1), Targets: dataset.Zeros(1, 201, 1)}
	for _, model := range []operators.Model{Smoother{}, operators.Memory{}, operators.Mean{}} {
		network, err := fit.New(d.Backend, model, set, 1)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(network.Parameters(), "parameters")
	}
	// Output:
	// 2673 parameters
	// 4352 parameters
	// 201 parameters
}
