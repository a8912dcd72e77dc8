package fit_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"testing"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

// resumed are recipes of ten epochs or more, and the steps at which each is stopped.
var resumed = map[string]struct {
	recipe fit.Recipe
	stops  []int
}{
	"Adam":   {fit.Recipe{{Rate: 0.01, Steps: 40, Batch: 4}}, []int{0, 20, 23}},
	"AdamW":  {fit.Recipe{{Optimizer: optim.AdamW{Decay: 0.1}, Schedule: optim.Stepwise{}, Steps: 40, Batch: 4, Pieces: 2, Queries: 3}}, []int{20}},
	"Lion":   {fit.Recipe{{Optimizer: optim.Lion{}, Schedule: optim.Polynomial{}, Steps: 40, Batch: 4}}, []int{20}},
	"SOAP":   {fit.Recipe{{Optimizer: optim.SOAP{Every: 3}, Rate: 0.01, Steps: 40, Batch: 4}}, []int{2, 20, 21}},
	"L-BFGS": {fit.Recipe{{Rate: 0.01, Steps: 20, Batch: 4}, {Optimizer: optim.LBFGS{History: 3}, Steps: 40, Batch: 4}}, []int{10, 20, 21, 30, 59}},
}

// stopAt cancels a run at a step, and returns what it saved.
func stopAt(t *testing.T, recipe fit.Recipe, stop int) (saved fit.Checkpoint) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, trainer := start(t, pointwise(6, 0.2), recipe, trainSet, 1)
	_, err := trainer.Run(ctx, validationSet, fit.Options{
		Save: func(c fit.Checkpoint) error { saved = c; return nil },
		Watch: func(step, _ int, _ []fit.Point) error {
			if step == stop {
				cancel()
			}
			return nil
		},
	})
	if !errors.Is(err, context.Canceled) || saved.Step != stop {
		t.Fatalf("stopping at step %d saved step %d (%v)", stop, saved.Step, err)
	}
	return saved
}

func stopInALineSearch(t *testing.T, recipe fit.Recipe) fit.Checkpoint {
	for stop := recipe[0].Steps + 1; stop < recipe.Steps(); stop++ {
		if c := stopAt(t, recipe, stop); c.State["search"].Values[1] > 1 { // the number of the next trial
			return c
		}
	}
	t.Fatal("every line search ended at its first trial")
	return fit.Checkpoint{}
}

type interrupted struct {
	Name     string
	From, To fit.Checkpoint
}

func TestResumingInANewProcessGivesTheSameBits(t *testing.T) {
	if os.Getenv("OPLAB_TEST_RESUME") != "" {
		finishFromStandardInput(t)
		return
	}
	var runs []interrupted
	for name, c := range resumed {
		_, unbroken := trained(t, pointwise(6, 0.2), c.recipe, 1)
		for _, stop := range c.stops {
			runs = append(runs, interrupted{name, stopAt(t, c.recipe, stop), unbroken})
		}
		if name == "L-BFGS" {
			runs = append(runs, interrupted{name, stopInALineSearch(t, c.recipe), unbroken})
		}
	}
	var message bytes.Buffer
	if err := gob.NewEncoder(&message).Encode(runs); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdin = append(os.Environ(), "OPLAB_TEST_RESUME=1"), &message
	if output, err := child.CombinedOutput(); err != nil || bytes.Count(output, []byte("resumed at")) != len(runs) {
		t.Errorf("%v\n%s", err, output)
	}
}

func finishFromStandardInput(t *testing.T) {
	var runs []interrupted
	if err := gob.NewDecoder(os.Stdin).Decode(&runs); err != nil {
		t.Fatal(err)
	}
	for _, r := range runs {
		_, trainer := start(t, pointwise(6, 0.2), resumed[r.Name].recipe, trainSet, 1)
		first := -1
		end := must(trainer.Run(t.Context(), validationSet, fit.Options{From: &r.From, Watch: func(step, _ int, _ []fit.Point) error {
			if first < 0 {
				first = step
			}
			return nil
		}}))
		t.Logf("%s resumed at step %d", r.Name, first)
		if end.Seconds = r.To.Seconds; first != r.From.Step || !reflect.DeepEqual(end, r.To) {
			t.Errorf("%s, stopped at step %d, ends differently", r.Name, r.From.Step)
		}
	}
}

func TestABadCheckpointIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		recipe string
		spoil  func(c *fit.Checkpoint)
	}{
		"it has 0 weights":             {"Adam", func(c *fit.Checkpoint) { c.Weights = nil }},
		"has shape [6], not [7]":       {"Adam", func(c *fit.Checkpoint) { c.Weights["hidden/bias"] = dataset.Zeros(7) }},
		"hidden/bias holds 0 values":   {"Adam", func(c *fit.Checkpoint) { c.Weights["hidden/bias"] = dataset.Array{Shape: []int{6}} }},
		"v/hidden/bias holds 0 values": {"Adam", func(c *fit.Checkpoint) { c.State["v/hidden/bias"] = dataset.Array{Shape: []int{6}} }},
		`state "m/output/bias"`:        {"Adam", func(c *fit.Checkpoint) { delete(c.State, "m/output/bias") }},
		"step 30 does not lie":         {"Adam", func(c *fit.Checkpoint) { c.Count = 40 }},
		"step 31 does not lie":         {"Adam", func(c *fit.Checkpoint) { c.Step = 31 }},
		`state "search"`:               {"L-BFGS", func(c *fit.Checkpoint) { delete(c.State, "search") }},
		`state "y/0"`:                  {"L-BFGS", func(c *fit.Checkpoint) { delete(c.State, "y/0") }},
		`state "origin"`:               {"L-BFGS", func(c *fit.Checkpoint) { c.State["origin"] = dataset.Zeros(2) }},
	} {
		checkpoint := stopAt(t, resumed[c.recipe].recipe, 30)
		c.spoil(&checkpoint)
		_, trainer := start(t, pointwise(6, 0.2), resumed[c.recipe].recipe, trainSet, 1)
		_, err := trainer.Run(t.Context(), validationSet, fit.Options{From: &checkpoint})
		checkError(t, err, want)
	}
}

func TestRestoreNeverDrawsFreshWeights(t *testing.T) {
	original, end := trained(t, pointwise(6, 0.2), resumed["Adam"].recipe, 1)
	predict := func(model forward, weights map[string]dataset.Array) (dataset.Array, error) {
		network, err := fit.Restore(xlatest.Backend(t), model, weights)
		if err != nil {
			return dataset.Array{}, err
		}
		return network.Predict(t.Context(), validationSet)
	}
	if !reflect.DeepEqual(must(predict(pointwise(6, 0.2), end.Weights)), must(original.Predict(t.Context(), validationSet))) {
		t.Error("the restored network predicts differently")
	}
	missing, short, spare := maps.Clone(end.Weights), maps.Clone(end.Weights), maps.Clone(end.Weights)
	spare["deeper/bias"] = dataset.Zeros(6)
	delete(missing, "output/bias")
	short["hidden/bias"] = dataset.Array{Shape: []int{6}, Values: make([]float32, 5)}
	for want, weights := range map[string]map[string]dataset.Array{"Network.Weights": nil, "output/bias": missing, "hidden/bias holds 5": short, "deeper/bias": spare} {
		_, err := predict(pointwise(6, 0.2), weights)
		checkError(t, err, want)
	}
	for want, model := range map[string]forward{"hidden/weight": pointwise(7, 0), "gain": scaled} {
		_, err := predict(model, end.Weights)
		checkError(t, err, want)
	}
}

func TestTwoNetworksLeaveEachOtherAlone(t *testing.T) {
	model, recipe := pointwise(6, 0.2), resumed["Adam"].recipe
	_, alone := trained(t, model, recipe, 1)
	first, firstTrainer := start(t, model, recipe, trainSet, 1)
	initial := must(first.Weights())
	kept, second := must(fit.Restore(xlatest.Backend(t), model, initial)), must(fit.Restore(xlatest.Backend(t), model, initial))
	secondTrainer := must(fit.NewTrainer(second, recipe, trainSet, 2))
	defer secondTrainer.Close()
	before := must(kept.Predict(t.Context(), validationSet))
	for !firstTrainer.Done() {
		must(firstTrainer.Step(t.Context()))
		must(secondTrainer.Step(t.Context()))
	}
	if !reflect.DeepEqual(must(first.Weights()), alone.Weights) || reflect.DeepEqual(must(second.Weights()), alone.Weights) {
		t.Error("training two networks in turn mixed them")
	}
	if !reflect.DeepEqual(must(kept.Predict(t.Context(), validationSet)), before) || !reflect.DeepEqual(must(kept.Weights()), initial) {
		t.Error("training changed a third network")
	}
}
