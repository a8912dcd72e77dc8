package tests

import (
	"regexp"
	"strings"
	"testing"
)

// The parts of an experiment, each in a cell of its own and with no Revision method.
const (
	ownEquation = `type Scaling struct{}
func (Scaling) Mesh() [][]float64 { return [][]float64{{0, 1}} }
func (Scaling) Sample(_ context.Context, random *rand.Rand) (experiment.Sample, error) {
	fmt.Println("solving")
	a := 1 + random.Float64()
	return experiment.Sample{Input: []float64{a, a}, Target: []float64{a, factor() * a}}, nil
}
func factor() float64 { return 2 }`
	ownModel = `type Pointwise struct{}
func (Pointwise) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Linear(s, graph.MulScalar(in.Field, 2), in.Outputs)
}`
	ownLoss = `type Scaled struct{}
const weight = 2
func (Scaled) PerSample(prediction, target *graph.Node) *graph.Node {
	return graph.MulScalar(fit.MeanSquare{}.PerSample(prediction, target), weight)
}`
	trainOwn = `%%
e := experiment.FromSolver(Scaling{}, experiment.Sizes{Train: 2, Validation: 1, Test: 1})
e.Model, e.Recipe = Pointwise{}, fit.Recipe{{Steps: 1, Loss: Scaled{}}}
run := kernelkit.Must(lab.Train(kernelkit.Context(), e))
fmt.Println("trained", run.ID, run.Seconds)`
)

func TestEditingOwnCodeRetrainsAndEditingAnotherCellDoesNot(t *testing.T) {
	k := startKernel(t, installed(t).JupyterPath, "OPLAB_STORE="+t.TempDir())
	// The seconds are stored with the run, and would differ after training again.
	result := regexp.MustCompile(`trained (\w+) \S+`)
	first := k.run(t, ownEquation+"\n"+ownModel+"\n"+ownLoss+"\n"+trainOwn)
	first.mustSay(t, "solving")
	before := result.FindStringSubmatch(first.Text)
	edited := func(cell string) string { return strings.Replace(cell, "2", "3", 1) }
	for _, edit := range []struct {
		name, cell       string
		retrains, solves bool
	}{
		{"another cell", "func unrelated() float64 { return math.Sqrt(factor() * weight) }", false, false},
		{"a comment", strings.Replace(ownModel, "\treturn", "\t// Scale, then mix.\n\treturn", 1), false, false},
		{"the model", edited(ownModel), true, false},
		{"the loss", edited(ownLoss), true, false},
		{"the equation", edited(ownEquation), true, true},
	} {
		text := k.run(t, edit.cell+"\n"+trainOwn).Text
		after := result.FindStringSubmatch(text)
		if (after[1] != before[1]) != edit.retrains || (after[0] != before[0]) != edit.retrains || strings.Contains(text, "solving") != edit.solves {
			t.Errorf("after %q, editing %s printed %q", before[0], edit.name, text)
		}
		before = after
	}

	t.Run("a program that a cell starts needs a revision", func(t *testing.T) {
		dir := `"$GONB_TMP_DIR/other"`
		k.run(t, "%%\nfmt.Println(experiment.FromSolver(Scaling{}, experiment.Sizes{}).Check())",
			`!mkdir `+dir+` && cp "$GONB_TMP_DIR/$(basename "$GONB_TMP_DIR")" `+dir+`/program && `+dir+`/program`).mustSay(t, "func (Scaling) Revision() int")
	})
}
