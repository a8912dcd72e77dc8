package bench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/operators/device"
)

const (
	// burgersFile holds output, as [1200 trajectories, 17 states, 16 nodes].
	burgersFile  = "burgers_lowres.pt"
	burgersSteps = 16
)

var burgersFiles = shipped{name: "Burgers", size: "7 MB", files: []string{burgersFile}}

// burgersRecipe is Recipe in peers/burgers.py.
type burgersRecipe struct {
	Width      int     `json:"width"`
	Modes      int     `json:"n_modes"` // counts both signs
	ChannelMLP bool    `json:"channel_mlp"`
	Projection int     `json:"projection"`
	Batch      int     `json:"batch"`
	Rate       float64 `json:"rate"`
	Tuned      bool    `json:"tuned"`
}

// burgersRecipes have a few percent more parameters than our default model. peers/burgers_tuning.py compares recipes.
var burgersRecipes = map[string]burgersRecipe{
	"neuraloperator":       {Width: 23, Modes: 14, ChannelMLP: true, Projection: 2, Batch: 64, Rate: 2e-2},
	"neuraloperator-tuned": {Width: 22, Modes: 16, Projection: 4, Batch: 64, Rate: 1e-2, Tuned: true},
}

func init() {
	register(kind{name: "burgers", order: 56, onRequest: true, environment: networkPeers, script: "burgers.py", fetch: burgersFiles.fetch, rows: []row{{
		name:      fmt.Sprintf("Burgers FNO, trained for equal times, rolled out for %d steps", burgersSteps),
		peers:     slices.Sorted(maps.Keys(burgersRecipes)),
		settings:  burgersRecipes,
		equalTime: true,
		size:      16,
		prepare:   prepareBurgers,
		train:     trainOnBurgers,
	}}})
}

func burgersParts(folder string) (train, test string) {
	all := filepath.Join(folder, burgersFile) + ":output"
	return all + "[:1000]", all + "[1000:]"
}

// prepareBurgers gives the peers the very trajectories that `oplab train` keeps for training.
func prepareBurgers(ctx context.Context, folder string) error {
	if err := burgersFiles.copyTo(folder); err != nil {
		return err
	}
	train, test := burgersParts(folder)
	e, err := experiment.FromFiles(ctx, experiment.Files{Trajectories: []string{train}, TestTrajectories: []string{test}})
	if err != nil {
		return err
	}
	data, err := e.Problem.Generate(ctx, nil)
	if err != nil {
		return err
	}
	states := data.Train.States
	return arrays.Write(filepath.Join(folder, "train.npy"), arrays.New(states.Values, states.Shape...))
}

// trainOnBurgers types what a user would.
func trainOnBurgers(folder string, oplab Command) (outcome, error) {
	if err := os.Setenv("OPLAB_STORE", filepath.Join(folder, "store")); err != nil { // a stored run would train nothing
		return outcome{}, err
	}
	var trained struct {
		RolloutErrors     []float64 `json:"rollout_errors"`
		Parameters, Steps int
	}
	train, test := burgersParts(folder)
	if err := oplab(&trained, "train", "--preset", "quick", "--trajectories", train, "--test-trajectories", test); err != nil {
		return outcome{}, err
	}
	if len(trained.RolloutErrors) != burgersSteps {
		return outcome{}, fmt.Errorf("the run has errors for %d rolled-out steps, not %d", len(trained.RolloutErrors), burgersSteps)
	}
	d, err := device.Open()
	if err != nil {
		return outcome{}, err
	}
	return outcome{Accuracy: &trained.RolloutErrors[burgersSteps-1], Parameters: trained.Parameters, Steps: trained.Steps, place: placeOf(d)}, nil
}
