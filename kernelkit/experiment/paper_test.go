package experiment_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

var architectures = []string{"fno", "sfno", "sfno-eps1", "sfno-eps2"}

func TestThePaperPresetFollowsTheAuthorsCode(t *testing.T) {
	e := experiment.Named("helmholtz-12", experiment.Paper)
	halving := optim.Stepwise{Every: 0.4, Factor: 0.5}
	v1, v2 := e.WithModel("sfno-eps1"), e.WithModel("sfno-eps2")
	got := []any{v1.Model, v1.Recipe, v2.Model, v2.Recipe}
	want := []any{
		operators.SFNOEps1{}, fit.Recipe{{Optimizer: optim.Adam{Decay: 1e-5}, Rate: 1e-3, Schedule: halving, Steps: 100 * 25000 / 50, Batch: 50}},
		operators.SFNOEps2{SkipFirstStage: true}, fit.Recipe{{Optimizer: optim.AdamW{Decay: 1e-5}, Rate: 1e-3, Schedule: halving, Steps: 200 * 834, Batch: 30}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestThePaperPresetHasThePublishedData(t *testing.T) {
	for name, want := range map[string][]any{
		"helmholtz-7":  {3810.0, 7.0, 3000.0, 128, true, experiment.Sizes{Train: 25000, Validation: 5000, Test: 5000}},
		"helmholtz-12": {1270.0, 12.0, 5000.0, 64, false, experiment.Sizes{Train: 25000, Validation: 5000, Test: 25000}},
		"helmholtz-15": {1270.0, 15.0, 5000.0, 64, false, experiment.Sizes{Train: 25000, Validation: 5000, Test: 25000}},
	} {
		p, long := problem[experiment.WaveProblem](name, experiment.Paper), problem[experiment.WaveProblem](name, experiment.Long)
		if got := []any{p.Side, p.Frequency, p.Fastest, p.Nodes, p.RealOnly, p.Samples}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
		if long.Samples = p.Samples; long != p {
			t.Errorf("%s at long is another problem: %+v", name, long)
		}
	}
}

func TestAsPrintedIsTables2And4(t *testing.T) {
	for name, want := range map[string]struct {
		model            operators.Model
		steps, epochSize int
	}{
		"fno":       {operators.FNO{Activation: "gelu", Centred: true}, 50_000, 500},
		"sfno":      {operators.SFNO{Centred: true}, 50_000, 500},
		"sfno-eps1": {operators.SFNOEps1{Centred: true}, 50_000, 500},
		"sfno-eps2": {operators.SFNOEps2{Centred: true}, 166_800, 834},
	} {
		code := experiment.Named("helmholtz-7", experiment.Paper).WithModel(name)
		printed := code.AsPrinted()
		phase := printed.Recipe[0]
		before, _ := phase.Schedule.At(80*want.epochSize-1, phase.Steps)
		after, _ := phase.Schedule.At(80*want.epochSize, phase.Steps)
		if !reflect.DeepEqual(printed.Model, want.model) || phase.Optimizer != (optim.Adam{Decay: 1e-5}) || phase.Steps != want.steps || before != 1 || after != 0.5 {
			t.Errorf("%s is %+v with %+v", name, printed.Model, phase)
		}
		if !same(code, code.WithModel(name)) {
			t.Errorf("AsPrinted changed the experiment that it was called on: %+v", code.Recipe)
		}
	}
	for _, e := range []experiment.Experiment{experiment.Named("helmholtz-7", experiment.Quick), experiment.Named("lif-1", experiment.Paper)} {
		if err := e.AsPrinted().Check(); err == nil || !strings.Contains(err.Error(), "at the paper preset") {
			t.Errorf("%s at %s gave %v", e.Name, e.Preset, err)
		}
	}
}

func TestThePaperPresetStepsOnWaves(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the published models")
	}
	backend := must(device.Open()).Backend
	for _, c := range []struct {
		name, model string
		parameters  int
	}{{"helmholtz-7", "fno", 2_992_753}, {"helmholtz-12", "sfno", 3_034_622}, {"helmholtz-15", "sfno-eps1", 3_034_910}, {"helmholtz-12", "sfno-eps2", 14_543_382}} {
		e := experiment.Named(c.name, experiment.Paper).WithModel(c.model)
		p := e.Problem.(experiment.WaveProblem)
		p.Samples = experiment.Sizes{Train: 1, Validation: 1, Test: 1}
		set := generate(t, p).Train
		network := must(fit.New(backend, e.Model, set, 0))
		trainer := must(fit.NewTrainer(network, e.Recipe.WithSteps(3), set, 0))
		before := must(network.Weights())["lift/0/weight"].Values
		for !trainer.Done() {
			if loss := must(trainer.Step(t.Context())); !(loss > 0) || math.IsInf(loss, 0) {
				t.Errorf("%s: a loss is %g", c.model, loss)
			}
		}
		trainer.Close()
		if after := must(network.Weights())["lift/0/weight"].Values; slices.Equal(before, after) || network.Parameters() != c.parameters {
			t.Errorf("%s has %d parameters, want %d, and its lift must move", c.model, network.Parameters(), c.parameters)
		}
	}
}

// Tracing checks a model's modes against the grid of each phase, and compiles nothing.
func TestWaveModelsFitTheirGrids(t *testing.T) {
	backend := must(device.Open()).Backend
	for _, name := range []string{"helmholtz-7", "helmholtz-15"} {
		for _, preset := range []experiment.Preset{experiment.Quick, experiment.Long} {
			base := experiment.Named(name, preset)
			p := base.Problem.(experiment.WaveProblem)
			p.Samples = experiment.Sizes{Train: 1, Validation: 1, Test: 1}
			if coarse := base.Recipe[0].Nodes; coarse > 0 {
				p.Nodes = coarse
			}
			set := generate(t, p).Train
			for _, model := range architectures {
				if _, err := fit.New(backend, base.WithModel(model).Model, set, 0); err != nil {
					t.Errorf("%s at %s with %s: %v", name, preset, model, err)
				}
			}
		}
	}
}

func TestAnotherOptimizerKeepsTheCoarseStart(t *testing.T) {
	e := experiment.Named("helmholtz-12", experiment.Long)
	got := e.WithOptimizer("adam").Recipe
	for i, want := range e.Recipe {
		if len(got) != 2 || got[i].Optimizer != (optim.Adam{}) || got[i].Nodes != want.Nodes || got[i].Steps != want.Steps {
			t.Fatalf("got %+v from %+v", got, e.Recipe)
		}
	}
}

func TestTheLongWaveRecordsHoldThePresetsRuns(t *testing.T) {
	limits := map[[2]string]float64{
		{"helmholtz-12", "sfno-eps1"}: 0.30, {"helmholtz-12", "sfno-eps2"}: 0.30,
		{"helmholtz-7", "scattering"}: 0.088, {"helmholtz-7-complex", "scattering"}: 0.05,
		{"helmholtz-12", "scattering"}: 0.025, {"helmholtz-15", "scattering"}: 0.040,
	}
	results := slices.Concat(must(experiment.ReadRecord("paper-long")).Results, must(experiment.ReadRecord("scattering-long")).Results)
	for _, r := range results {
		e := experiment.Named(r.Experiment, experiment.Long).WithModel(r.Model)
		if r.Failure != "" || r.Warnings != nil || r.Model != "mean" && r.Steps != e.Recipe.Steps() || r.Samples != e.Sizes().Train {
			t.Errorf("%s on %s has %d steps on %d samples. %s%s", r.Model, r.Experiment, r.Steps, r.Samples, r.Failure, r.Warnings)
		}
		if limit, has := limits[[2]string{r.Experiment, r.Model}]; has && r.TestError > limit {
			t.Errorf("%s on %s has the error %g, above %g", r.Model, r.Experiment, r.TestError, limit)
		}
	}
	if len(results) != 3*6+4*2 {
		t.Errorf("the records have %d results", len(results))
	}
}

func TestTheFullWaveRecordHoldsThePublishedRecipeToItsEnd(t *testing.T) {
	record := must(experiment.ReadRecord("paper-full"))
	if len(record.Results) != 1 || len(record.Fields) != 1 {
		t.Fatalf("the record has %d results and %d sets of fields", len(record.Results), len(record.Fields))
	}
	r := record.Results[0]
	if r.Poses != "helmholtz-12" || r.Preset != experiment.Paper || r.Model != "fno" || r.Failure != "" || r.Warnings != nil {
		t.Errorf("it holds %s on %s at %s. %s%s", r.Model, r.Poses, r.Preset, r.Failure, r.Warnings)
	}
	if r.Steps != 50_000 || r.Samples != 25_000 || slices.Max(r.CurveSteps) != r.Steps {
		t.Errorf("it has %d steps on %d samples, and a curve at the steps %v", r.Steps, r.Samples, r.CurveSteps)
	}
}

func TestScatteringTakesFewerSamplesAndTheSameTestSet(t *testing.T) {
	base := experiment.Named("helmholtz-12", experiment.Long)
	e := base.WithModel("scattering")
	if got, all := e.Sizes(), base.Sizes(); got.Train >= all.Train || got.Test != all.Test || !same(e.WithModel("sfno-eps1"), base) {
		t.Errorf("scattering has the sizes %v, and the model after it %v", got, e.WithModel("sfno-eps1").Sizes())
	}
	for _, samples := range []int{100, e.Sizes().Train} {
		if chosen := base.With("samples", samples); chosen.WithModel("scattering").Sizes().Train != samples || chosen.WithModel("fno").Sizes().Train != samples {
			t.Errorf("a choice of %d samples was not kept", samples)
		}
	}
	easier := experiment.Named("helmholtz-7-complex", experiment.Long)
	if easier.Published != nil || easier.Problem.(experiment.WaveProblem).RealOnly || easier.WithModel("scattering").Model.(operators.Scattering).RealPart {
		t.Errorf("the problem with both parts is %+v", easier)
	}
}
