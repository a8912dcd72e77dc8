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

// residualFNO is FNO with one more ingredient: a skip around each block.
type residualFNO struct{}

func (residualFNO) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	frame := blocks.FourierFrame{Input: in, Padding: 9}
	v := frame.Lift(s, 18, 36)
	for i := range 4 {
		v = graph.Add(v, blocks.GELU(frame.Mix(s.In("block", i), v, 12)))
	}
	return frame.Project(s, v, 18)
}

func ExampleFNO() {
	d, err := device.Open()
	if err != nil {
		log.Fatal(err)
	}
	set := dataset.Set{Inputs: dataset.Zeros(1, 128, 128, 1), Targets: dataset.Zeros(1, 128, 128, 1)}
	for _, model := range []operators.Model{operators.FNO{}, residualFNO{}, operators.FNO{Width: 16, Modes: 8}} {
		network, err := fit.New(d.Backend, model, set, 1)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(network.Parameters(), "parameters")
	}
	// Output:
	// 2992753 parameters
	// 2992753 parameters
	// 263553 parameters
}
