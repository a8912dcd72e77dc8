package fit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"sync"

	"github.com/gomlx/gomlx/backends"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// testedPlugin is how a backend describes the XLA plugin that oplab's tests run on.
var testedPlugin = regexp.MustCompile(`^xla:cpu .* v0\.81 `)

var checkedBackends sync.Map // of each backend, the result of its self-test

// CheckBackend returns a notice for an XLA plugin of another kind or version than oplab is tested on, and "" for
// that one. The other must first get a small model's gradient right, or it is refused. Training calls it.
func CheckBackend(backend backends.Backend) (notice string, err error) {
	if testedPlugin.MatchString(backend.Description()) {
		return "", nil
	}
	check, _ := checkedBackends.LoadOrStore(backend, sync.OnceValue(func() error { return checkGradients(backend) }))
	notice = fmt.Sprintf("oplab is tested on the CPU plugin with PJRT 0.81, and this is %s", backend.Description())
	if err := check.(func() error)(); err != nil {
		return "", fmt.Errorf("%s, which fails the check of gradients (%w): run `oplab setup --plugin cpu`", notice, err)
	}
	return notice + ". It passes a check of gradients.", nil
}

// checkGradients goes through the products, norms, pads and barriers whose gradient rules are ours.
func checkGradients(backend backends.Backend) error {
	random := rand.New(rand.NewPCG(1, 2))
	field := func() dataset.Array { return dataset.NewArray(blocks.Normal(1)(random, []int{2, 7, 1}), 2, 7, 1) }
	set := dataset.Set{Inputs: field(), Targets: field()}
	network, err := New(backend, operators.SFNOEps1{Width: 4, Modes: 2, Blocks: 1, Padding: 1, LinearProjection: true}, set, 0)
	if err != nil {
		return err
	}
	gap, err := network.GradientError(set)
	if err == nil && !(gap < 1e-4) {
		err = fmt.Errorf("a slope is %.1e from its finite difference", gap)
	}
	return err
}
