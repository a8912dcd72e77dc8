package bench

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// oddTwins have odd grids, and odd widths or, where channels turn in pairs, odd numbers of pairs.
func oddTwins() map[string]twin {
	padded := func(t twin) twin {
		t.Padding = 2
		return t
	}
	return map[string]twin{
		"transformer": twin{ours: operators.Transformer{Width: 10, Layers: 2, CrossHeads: 3, Propagators: 1, Attention: operators.Fourier, Plain: true},
			Model: "transformer", Channels: 2, Outputs: 1, Width: 10, RotaryScales: []int{8, 1}, CrossHeads: 3, Propagators: 1, Plain: true}.on(3, 37),
		"small-transformer": twin{ours: operators.Transformer{Width: 14, Layers: 1},
			Model: "transformer", Channels: 2, Outputs: 1, Width: 14, RotaryScales: []int{8}, CrossHeads: 1, Galerkin: true}.on(3, 37),
		"fno":       padded(fourierTwin("fno", operators.FNO{Width: 13, Modes: 3, Blocks: 2, Padding: 2}, stage{2, 13, 3})).oneOutput().on(3, 11, 9),
		"sfno":      padded(fourierTwin("sfno", operators.SFNO{Width: 7, Modes: 5, Blocks: 1, Padding: 2}, stage{1, 7, 5})).on(3, 21),
		"sfno-eps1": padded(fourierTwin("sfno-eps1", operators.SFNOEps1{Width: 13, Modes: 3, Blocks: 1, Padding: 2}, stage{1, 13, 3})).on(3, 9, 11),
		"sfno-eps2": padded(fourierTwin("sfno-eps2", operators.SFNOEps2{Blocks: []int{1, 1}, Widths: []int{5, 7}, Modes: []int{3, 4}, Padding: 2,
			NoDropout: true, NoDropPath: true}, stage{1, 5, 3}, stage{1, 7, 4})).on(3, 11, 7),
	}
}

// computed is what a side gives for one set of weights, and the losses of Adam's first steps from there.
type computed struct {
	Outputs, Losses []float64
	Gradients       map[string][]float64
}

const agreementSteps = 4

// computeOurs also returns the case for twin_agreement.py.
func computeOurs(t *testing.T, w twin) (ours computed, question []byte) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, err := device.Open()
	check(err)
	t.Setenv("OPLAB_BENCH_DEVICE", placeOf(d).Device)
	w.Samples, w.Rate = w.Batch, 1e-3
	set := w.randomSet()
	network, err := fit.New(d.Backend, w.ours, set, 1)
	check(err)
	weights, err := network.Weights()
	check(err)
	trained, err := network.Trained()
	check(err)
	for k, name := range trained { // off their start, where spectral weights are too small to matter
		for i := range weights[name].Values {
			weights[name].Values[i] += 0.1 * float32(math.Sin(float64(k+i*i)))
		}
	}
	check(network.SetWeights(weights))
	outputs, err := network.Predict(t.Context(), set)
	check(err)
	gradients, err := network.Gradient(set)
	check(err)
	ours = computed{Outputs: outputs.Floats(), Gradients: map[string][]float64{}}
	for name, g := range gradients {
		ours.Gradients[name] = g.Floats()
	}
	trainer, err := fit.NewTrainer(network, fit.Recipe{{Steps: agreementSteps, Batch: w.Batch, Rate: w.Rate, Schedule: optim.Constant{}}}, set, 1)
	check(err)
	defer trainer.Close()
	for range agreementSteps {
		loss, err := trainer.Step(t.Context())
		check(err)
		ours.Losses = append(ours.Losses, loss)
	}
	question, err = json.Marshal(map[string]any{"settings": w, "weights": weights, "steps": agreementSteps,
		"data": map[string]dataset.Array{"inputs": set.Inputs, "targets": set.Targets}})
	check(err)
	return ours, question
}

// TestPeersAgreeWithOurs runs the very programs that are timed, compiled steps and Adam included:
//
//	go test -timeout 60m ./kernelkit/cli/internal/bench -run PeersAgree -twins -v
func TestPeersAgreeWithOurs(t *testing.T) {
	if !*withTwins {
		t.Skip("needs -twins")
	}
	command, err := networkPeers.command(t.Context(), os.Stderr, filepath.Join("peers", "twin_agreement.py"))
	if err != nil {
		t.Fatal(err)
	}
	cases := oddTwins()
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			ours, question := computeOurs(t, cases[name])
			for _, peer := range twinPeers {
				t.Run(peer, func(t *testing.T) { comparePeer(t, append(slices.Clone(command), peer), question, ours) })
			}
		})
	}
}

func comparePeer(t *testing.T, command []string, question []byte, ours computed) {
	variables, err := sharedVariables(1)
	if err != nil {
		t.Fatal(err)
	}
	script := exec.CommandContext(t.Context(), command[0], command[1:]...)
	script.Env, script.Stdin, script.Stderr = variables, bytes.NewReader(question), os.Stderr
	answer, err := script.Output()
	var theirs computed
	if err == nil {
		err = json.Unmarshal(answer, &theirs)
	}
	if err != nil {
		t.Fatal(err)
	}
	distance := func(name string, got, want []float64) float64 {
		if len(got) != len(want) {
			t.Fatalf("%s has %d values, and ours %d", name, len(got), len(want))
		}
		miss := floats.Distance(got, want, 2) / floats.Norm(want, 2)
		if !(miss < 1e-4) {
			t.Errorf("%s differs by %.1e", name, miss)
		}
		return miss
	}
	var worst float64
	for name, g := range ours.Gradients {
		worst = max(worst, distance("the gradient of "+name, theirs.Gradients[name], g))
	}
	t.Logf("outputs %.1e, gradients %.1e, losses %.1e", distance("the output", theirs.Outputs, ours.Outputs), worst, distance("the loss", theirs.Losses, ours.Losses))
}
