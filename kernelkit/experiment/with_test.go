package experiment_test

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
)

// choice is a With… call, and the check that its setting stands.
type choice struct {
	name  string
	make  func(experiment.Experiment) experiment.Experiment
	holds func(experiment.Experiment) bool
}

func drawChoices(t *rapid.T) []choice {
	type E = experiment.Experiment
	number := func(name string) int { return rapid.IntRange(20, 300).Draw(t, name) }
	preset := rapid.SampledFrom([]experiment.Preset{experiment.Smoke, experiment.Quick, experiment.Long, experiment.Paper}).Draw(t, "preset")
	model := rapid.SampledFrom([]string{"transformer", "fno", "deeponet", "sfno-eps2", "memory"}).Draw(t, "model")
	optimizer := rapid.SampledFrom([]string{"adam", "lion", "soap", "adam-lbfgs"}).Draw(t, "optimizer")
	steps, nodes, samples, width, batch, seed := number("steps"), number("nodes"), number("samples"), number("width"), number("batch"), number("seed")
	with := func(setting string, value any) func(E) E { return func(e E) E { return e.With(setting, value) } }
	every := func(holds func(fit.Phase) bool) func(E) bool {
		return func(e E) bool {
			return len(e.Recipe) > 0 && !slices.ContainsFunc(e.Recipe, func(p fit.Phase) bool { return !holds(p) })
		}
	}
	all := []choice{
		{"preset", func(e E) E { return e.WithPreset(preset) }, func(e E) bool { return e.Preset == preset }},
		{"model", func(e E) E { return e.WithModel(model) }, func(e E) bool { return experiment.ModelName(e.Model) == model }},
		{"optimizer", func(e E) E { return e.WithOptimizer(optimizer) }, func(e E) bool {
			return strings.HasSuffix(optimizer, strings.ToLower(reflect.TypeOf(e.Recipe[len(e.Recipe)-1].Optimizer).Name()))
		}},
		{"steps", func(e E) E { return e.WithSteps(steps) }, func(e E) bool { return e.Recipe.Steps() == steps }},
		{"seed", func(e E) E { return e.WithSeed(uint64(seed)) }, func(e E) bool { return e.Seed == uint64(seed) }},
		{"nodes", func(e E) E { return e.WithNodes(nodes) }, func(e E) bool { return reflect.DeepEqual(e.WithNodes(nodes).Problem, e.Problem) }},
		{"path", E.WithPath, func(e E) bool { return e.Snapshots > 0 && e.Snapshots == e.WithPath().Snapshots }},
		{"samples", with("samples", samples), func(e E) bool { return e.Sizes().Train == samples }},
		{"data seed", with("Problem.Seed", seed), func(e E) bool {
			return reflect.ValueOf(e.Problem).FieldByName("Seed").Uint() == uint64(seed) && e.Published == nil
		}},
		{"width", with("width", width), func(e E) bool {
			v2, is := e.Model.(operators.SFNOEps2)
			return is && v2.Widths[0] == width || !is && reflect.ValueOf(e.Model).FieldByName("Width").Int() == int64(width)
		}},
		{"rate", with("rate", 0.125), every(func(p fit.Phase) bool { return p.Rate == 0.125 })},
		{"batch", with("Recipe.Batch", batch), every(func(p fit.Phase) bool { return p.Batch == batch })},
		{"loss", with("Recipe.Loss", "MeanSquare"), every(func(p fit.Phase) bool { return p.Loss == fit.MeanSquare{} })},
		{"name", func(e E) E { e.Name = "mine"; return e }, func(e E) bool { return e.Name == "mine" }},
	}
	return rapid.Permutation(all).Draw(t, "order")[:rapid.IntRange(1, len(all)).Draw(t, "calls")]
}

// scribble changes whatever an experiment could share with another.
func scribble(e experiment.Experiment) {
	for i := range e.Recipe {
		e.Recipe[i].Rate = -1
	}
	clear(e.Published)
	for _, part := range []any{e.Problem, e.Model} {
		for _, field := range reflect.ValueOf(part).Fields() {
			if field.Kind() == reflect.Slice {
				field.Clear()
			}
		}
	}
}

func TestAnyOrderOfCallsKeepsEachSettingAndTheOriginal(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(0, seed.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(experiment.Names()).Draw(t, "experiment")
		e, choices := experiment.Named(name, experiment.Quick), drawChoices(t)
		for i, c := range choices {
			before := fmt.Sprintf("%+v", []any{e.Problem, e.Model, e.Recipe, e.Published})
			if c.name != "name" {
				scribble(c.make(e))
			}
			if after := fmt.Sprintf("%+v", []any{e.Problem, e.Model, e.Recipe, e.Published}); after != before {
				t.Fatalf("setting the %s changed the original from\n%s to\n%s", c.name, before, after)
			}
			if e = c.make(e); e.Check() != nil {
				t.Fatalf("setting the %s: %v", c.name, e.Check())
			}
			for _, earlier := range choices[:i+1] {
				if !earlier.holds(e) {
					t.Fatalf("setting the %s lost the %s: %+v %+v %+v", c.name, earlier.name, e.Problem, e.Model, e.Recipe)
				}
			}
		}
	})
}

// flat is a problem of one's own that embeds a built-in one.
type flat struct{ experiment.SmoothProblem }

func TestAssignedFieldsOutliveAPreset(t *testing.T) {
	long, e := experiment.Named("smooth-1", experiment.Long), experiment.Named("smooth-1", experiment.Quick)
	if got := e.WithNodes(201).WithModel("fno").WithPreset(experiment.Smoke).WithPreset(experiment.Long); !same(got, long.WithModel("fno")) {
		t.Errorf("what was not set is not the preset's: %+v", got)
	}
	mine := flat{e.Problem.(experiment.SmoothProblem)}
	e.Problem, e.Model, e.Recipe[0].Loss = mine, operators.FNO{Width: 5}, fit.MeanSquare{}
	got := e.WithNodes(51).WithPreset(experiment.Long)
	if mine.Steps = 50; !reflect.DeepEqual(got.Problem, mine) || got.Model != (operators.FNO{Width: 5}) || got.Recipe[0].Loss != (fit.MeanSquare{}) ||
		got.Recipe.Steps() != long.Recipe.Steps() || got.Published != nil {
		t.Errorf("got %+v", got)
	}
	e.Recipe = fit.Recipe{{Steps: 1, Loss: fit.MeanSquare{}}, {Steps: 2, Loss: fit.MeanSquare{}}}
	want := experiment.Named("smooth-1", experiment.Quick).WithModel("deeponet").With("Recipe.Loss", fit.MeanSquare{})
	if got := e.WithModel("deeponet"); got.Model != want.Model || !reflect.DeepEqual(got.Recipe, want.Recipe) || e.WithPreset(experiment.Long).Recipe.Steps() != 3 {
		t.Errorf("a model must bring its own recipe, and keep the loss: %+v", got)
	}
	literal := experiment.Experiment{Name: "smooth-1", Problem: mine}.WithModel("fno")
	if err := literal.WithPreset(experiment.Long).Check(); literal.Model != (operators.FNO{}) || literal.Recipe.Steps() == 0 || err == nil || !strings.Contains(err.Error(), "has no presets") {
		t.Errorf("a name chose %+v, and another preset gave %v", literal, err)
	}
}
