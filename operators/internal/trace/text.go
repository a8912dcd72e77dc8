package trace

import (
	"bytes"
	"errors"

	"github.com/gomlx/gomlx/backends"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// Text is a program that any XLA compiles.
type Text struct {
	StableHLO []byte
	// Inputs names the arguments in order. Constants has those that the program supplies itself.
	Inputs    []string
	Constants Tensors
}

// Write traces a program as plain StableHLO, whose products and convolutions ask for full float32.
func Write(backend backends.Backend, build func(p *Program)) (t Text, err error) {
	p, err := NewDevices(gradients.Portable{Backend: backend}, 1).build(false, build, func(p *Program) {
		t = Text{must(gradients.StableHLO(p.Graph, p.results)), p.order, p.constants}
	})
	if err != nil {
		return Text{}, err
	}
	p.Graph.Finalize()
	if bytes.Contains(t.StableHLO, []byte("stablehlo.custom_call")) {
		return Text{}, errors.New("the program has a custom call, which runs only in the process that made it")
	}
	t.StableHLO = bytes.ReplaceAll(t.StableHLO, []byte("#stablehlo<precision DEFAULT>"), []byte("#stablehlo<precision HIGHEST>"))
	return t, nil
}
