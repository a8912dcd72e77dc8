package bench

import (
	"context"
	"errors"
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
	darcyEpochs = 30
	// darcyValidation leaves 960 of the 1,000 samples, which is a whole number of each side's batches.
	darcyValidation = 40
)

// Each file holds the permeability x and the pressure y, as [samples, n, n].
const (
	darcyTrain = "darcy_train_16.pt"
	darcyTest  = "darcy_test_16.pt"
	darcyFiner = "darcy_test_32.pt"
)

var darcyFiles = shipped{name: "Darcy", size: "4 MB", files: []string{darcyTest, darcyTrain, darcyFiner}}

// peerRecipe completes AdamW with a cosine schedule.
type peerRecipe struct {
	Loss  string  `json:"loss"`
	Batch int     `json:"batch"`
	Rate  float64 `json:"rate"`
}

// darcyRecipes are that of the library's example "Training an FNO on Darcy-Flow",
// and one with twice the steps that minimises the error by which the sides are compared.
var darcyRecipes = map[string]peerRecipe{
	"neuraloperator":    {Loss: "h1", Batch: 64, Rate: 1e-2},
	"neuraloperator-l2": {Loss: "l2", Batch: 32, Rate: 1e-2},
}

// The peer's model is that example's. Its n_modes counts both signs, so 8 keeps the frequencies
// −4 … 3 by 0 … 4. Our 4 keep −4 … 3 by 0 … 3, and 27 is the largest width with no more parameters.
func init() {
	register(kind{name: "darcy", order: 55, environment: networkPeers, script: "darcy.py", fetch: darcyFiles.fetch, rows: []row{{
		name:     fmt.Sprintf("Darcy FNO, %d epochs at 16x16, tested at 16x16 and 32x32", darcyEpochs),
		peers:    slices.Sorted(maps.Keys(darcyRecipes)),
		settings: map[string]any{"n_modes": 8, "width": 24, "epochs": darcyEpochs, "recipes": darcyRecipes},
		size:     16 * 16,
		prepare:  prepareDarcy,
		train: func(folder string, oplab Command) (outcome, error) {
			return trainOnDarcy(folder, oplab, "--modes", "4", "--width", "27", "--rate", "0.01", "--epochs", fmt.Sprint(darcyEpochs))
		},
	}}})
}

func prepareDarcy(ctx context.Context, folder string) error {
	if err := darcyFiles.copyTo(folder); err != nil {
		return err
	}
	return writeTrainingPart(ctx, folder)
}

// writeTrainingPart gives the peers the very samples that `oplab train` keeps for training.
func writeTrainingPart(ctx context.Context, folder string) error {
	train, test := filepath.Join(folder, darcyTrain), filepath.Join(folder, darcyTest)
	e, err := experiment.FromFiles(ctx, experiment.Files{
		Inputs: []string{train + ":x"}, Targets: []string{train + ":y"}, Validation: darcyValidation,
		TestInputs: []string{test + ":x"}, TestTargets: []string{test + ":y"},
	})
	if err != nil {
		return err
	}
	data, err := e.Problem.Generate(ctx, nil)
	if err != nil {
		return err
	}
	x, y := data.Train.Inputs, data.Train.Targets
	return errors.Join(
		arrays.Write(filepath.Join(folder, "train-x.npy"), arrays.New(x.Values, x.Shape...)),
		arrays.Write(filepath.Join(folder, "train-y.npy"), arrays.New(y.Values, y.Shape...)))
}

// trainOnDarcy types what a user would. The 16 nodes of an axis are every second one of the 32, hence --half-open.
func trainOnDarcy(folder string, oplab Command, flags ...string) (outcome, error) {
	if err := os.Setenv("OPLAB_STORE", filepath.Join(folder, "store")); err != nil { // a stored run would train nothing
		return outcome{}, err
	}
	train, test, finer := filepath.Join(folder, darcyTrain), filepath.Join(folder, darcyTest), filepath.Join(folder, darcyFiner)
	var trained struct {
		Run        string
		TestError  *float64 `json:"test_error"`
		Parameters int
	}
	err := oplab(&trained, append([]string{"train", "--preset", "quick", "--half-open", "--validation", fmt.Sprint(darcyValidation),
		"--inputs", train + ":x", "--targets", train + ":y", "--test-inputs", test + ":x", "--test-targets", test + ":y"}, flags...)...)
	if err != nil {
		return outcome{}, err
	}
	var predicted struct{ Error *float64 }
	if err := oplab(&predicted, "predict", trained.Run, "--inputs", finer+":x", "--targets", finer+":y"); err != nil {
		return outcome{}, err
	}
	d, err := device.Open()
	if err != nil {
		return outcome{}, err
	}
	return outcome{Accuracy: trained.TestError, Finer: predicted.Error, Parameters: trained.Parameters, place: placeOf(d)}, nil
}
