package bench

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// twinPeers run the twins, stock and tuned, and neuraloperator joins them for FNO. The slowest to compile come last.
var twinPeers = []string{"pytorch", "pytorch-tuned", "jax-tuned", "jax", "pytorch-tuned-compiled", "pytorch-compiled"}

// Twins names the peers of every network row that need the framework "pytorch" or "jax".
func Twins(framework string) []string {
	return slices.DeleteFunc(slices.Clone(twinPeers), func(peer string) bool { return !strings.HasPrefix(peer, framework) })
}

// training is a row that times one step: batch selection, forward, relative L2 loss, backward and Adam.
func training(name string, t twin, peers ...string) row {
	t.Samples, t.Rate = 4*t.Batch, 1e-4
	return networkRow(name, t, peers, func(ctx context.Context, network *fit.Network, set dataset.Set) (workload, error) {
		trainer, err := fit.NewTrainer(network, fit.Recipe{{Steps: 1 << 20, Batch: t.Batch, Rate: t.Rate}}, set, 1)
		return workload{run: func() error {
			_, err := trainer.Step(ctx)
			return err
		}}, err
	})
}

// prediction is a row that times the forward pass of one batch, with its result on the host.
func prediction(name string, t twin, peers ...string) row {
	t.Samples, t.Predict = t.Batch, true
	return networkRow(name, t, peers, func(ctx context.Context, network *fit.Network, set dataset.Set) (workload, error) {
		set.Targets = dataset.Array{}
		evaluator, err := network.Compile(set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
			return network.Forward(s, in)
		})
		return workload{run: func() error {
			_, err := evaluator.Run(ctx)
			return err
		}}, err
	})
}

// networkRow has a new network and random data ready for work.
func networkRow(name string, t twin, peers []string, work func(context.Context, *fit.Network, dataset.Set) (workload, error)) row {
	return row{name: name, peers: peers, settings: t, flops: t.flops(), size: t.nodes(t.Padding),
		ours: func(ctx context.Context, _ string) (workload, error) {
			d, err := device.Open()
			if err != nil {
				return workload{}, err
			}
			set := t.randomSet()
			network, err := fit.New(d.Backend, t.ours, set, 1)
			if err != nil {
				return workload{}, err
			}
			ready, err := work(ctx, network, set)
			ready.place = placeOf(d)
			return ready, err
		}}
}

func (t twin) randomSet() dataset.Set {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(channels int) dataset.Array {
		a := dataset.Zeros(slices.Concat([]int{t.Samples}, t.Grid, []int{channels})...)
		for i := range a.Values {
			a.Values[i] = 2*random.Float32() - 1
		}
		return a
	}
	set := dataset.Set{Inputs: noise(t.Channels), Targets: noise(t.Outputs)}
	for _, n := range t.Grid {
		graded := dataset.Zeros(n)
		for j := range n {
			graded.Values[j] = float32(math.Pow(float64(j)/float64(n-1), 2))
		}
		set.Axes = append(set.Axes, graded)
	}
	return set
}
