package lab_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

func TestSettingsSpellOutTheDefaults(t *testing.T) {
	a, b := small(1), small(1)
	a.Model, a.Recipe = operators.FNO{Width: 5}, fit.Recipe{{Steps: 10}}
	b.Model = operators.SFNOEps2{Modes: []int{1, 2, 3, 4}, NoDropout: true}
	b.Recipe = fit.Recipe{{Optimizer: optim.AdamW{Decay: 0.5}, Steps: 7, Batch: 4}, {Steps: 7, Batch: 4}}
	rows := fmt.Sprint(kernelkit.Must(lab.Settings("", a, b)()).(kernelkit.Table).Rows)
	for _, row := range []string{"[Width 5 30, 30, 32, 38]", "[Modes 12 1, 2, 3, 4]", "[Activation relu <nil>]", "[DropPath <nil> 0.3]",
		"[Optimizer Adam AdamW, Decay 0.5; then Adam]", "[Steps 10 7; then 7]", "[Batch 32 4]"} {
		if !strings.Contains(rows, row) {
			t.Errorf("%s is not in %s", row, rows)
		}
	}
	if strings.Contains(rows, "Dropout") || strings.Contains(rows, "Periodic") {
		t.Errorf("settings that are off are in %s", rows)
	}
	_, err := lab.Settings("", experiment.Helmholtz(8))()
	wantError(t, err, "helmholtz-8")
}

func TestSettingsShowWhateverDiffers(t *testing.T) {
	a := experiment.Named("smooth-1", experiment.Smoke)
	b := a.WithSeed(4).With("samples", 5).With("Recipe.Queries", 6).With("Recipe.Loss", fit.MeanSquare{})
	rows := fmt.Sprint(kernelkit.Must(lab.Settings("", a, b)()).(kernelkit.Table).Rows)
	for _, row := range []string{"[Seed 0 4]", "[Problem.Forcings.Train 8 5]", "[Queries 0 6]", "[Loss RelativeL2 MeanSquare]"} {
		if !strings.Contains(rows, row) || strings.Contains(rows, "Alphas") || strings.Contains(rows, "Snapshots") {
			t.Errorf("%s is not in %s, or settings that agree are", row, rows)
		}
	}
}
