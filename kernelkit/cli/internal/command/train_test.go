package command

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/plugintest"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
)

// workInNewFolder gives a test its own folder and store, and installs the plugin on a new machine.
func workInNewFolder(t *testing.T) {
	if err := plugintest.Install(); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("OPLAB_STORE", filepath.Join(t.TempDir(), "store"))
}

func oplab(t *testing.T, line string) (result trained) {
	t.Helper()
	var out, errs strings.Builder
	if status := Execute(nil, strings.Fields(line+" --json"), &out, &errs); status != 0 || !json.Valid([]byte(out.String())) {
		t.Fatalf("oplab %s: status %d: %s%s", line, status, &out, &errs)
	}
	_ = json.Unmarshal([]byte(out.String()), &result) // only train's output has these fields
	return result
}

func refused(t *testing.T, line, want string) {
	t.Helper()
	var out, errs strings.Builder
	if status := Execute(nil, strings.Fields(line), &out, &errs); status == 0 || !strings.Contains(errs.String(), want) {
		t.Errorf("oplab %s: status %d and %q, want %q", line, status, &errs, want)
	}
}

func save(t *testing.T, name string, values []float64, shape ...int) {
	if err := arrays.Write(name, arrays.New(values, shape...)); err != nil {
		t.Fatal(err)
	}
}

// waves are f = a·sin 2πx + b·cos 2πx, and u = 1000 + 100·(b·sin 2πx − a·cos 2πx): f shifted by a quarter.
func waves(samples, n int, seed uint64) (f, u []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range samples {
		a, b := random.NormFloat64(), random.NormFloat64()
		for j := range n {
			sin, cos := math.Sincos(2 * math.Pi * float64(j) / float64(n-1))
			f, u = append(f, a*sin+b*cos), append(u, 1000+100*(b*sin-a*cos))
		}
	}
	return f, u
}

func TestTrainAndPredictOnOwnFiles(t *testing.T) {
	workInNewFolder(t)
	f, u := waves(200, 17, 1)
	save(t, "f1.npy", f[:50*17], 50, 17)
	save(t, "f2.csv", f[50*17:], 150, 17)
	save(t, "f.npy", f, 200, 17)
	save(t, "u.npy", u, 200, 1, 17)
	const rest = " --targets u.npy --preset smoke --steps 400"
	run := oplab(t, "train --inputs f1.npy --inputs f2.csv"+rest)
	if !(run.TestError < 0.01) || run.Steps != 400 || run.Model != "fno" || run.Parameters == 0 {
		t.Errorf("trained %+v; the mean field has an error near 0.09", run)
	}
	if again := oplab(t, "train --inputs f.npy"+rest); !reflect.DeepEqual(again, run) {
		t.Errorf("the same values in another file gave %+v", again)
	}
	f[0]++
	save(t, "f.npy", f, 200, 17)
	if changed := oplab(t, "train --inputs f.npy"+rest); changed.Run == run.Run {
		t.Error("a changed file gave the old run")
	}

	oplab(t, "runs export "+run.Run+" exported")
	t.Setenv("OPLAB_STORE", t.TempDir())
	oplab(t, "runs import exported")
	fine, want := waves(5, 33, 2)
	save(t, "fine.npy", fine, 5, 33)
	oplab(t, "predict "+run.Run+" --inputs fine.npy --out out.npy")
	predicted, err := arrays.Read(t.Context(), "out.npy", nil)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := predicted.Float64s()
	if !slices.Equal(predicted.Shape, []int{5, 1, 33}) || floats.Distance(got, want, 2) > 0.02*floats.Norm(want, 2) {
		t.Errorf("on a finer grid: shape %v, error %g", predicted.Shape, floats.Distance(got, want, 2)/floats.Norm(want, 2))
	}
	refused(t, "predict "+run.Run+" --inputs u.npy --out out.npy", "u.npy: an array of shape 200×1×17 does not have the layout nx")

	save(t, "want.npy", want, 5, 1, 33)
	var scored struct{ Error float64 }
	if err := inThisProcess(&scored, strings.Fields("predict "+run.Run+" --inputs fine.npy --targets want.npy")...); err != nil {
		t.Fatal(err)
	}
	mean := 0.0
	for at := 0; at < len(want); at += 33 {
		mean += floats.Distance(got[at:at+33], want[at:at+33], 2) / floats.Norm(want[at:at+33], 2) / 5
	}
	if math.Abs(scored.Error/mean-1) > 1e-3 {
		t.Errorf("--targets reports the error %g, and the written predictions have %g", scored.Error, mean)
	}
	refused(t, "predict "+run.Run+" --inputs fine.npy --targets u.npy", "comparing with u.npy: targets have shape [200 17 1]")
	refused(t, "predict "+run.Run+" --inputs fine.npy", "[out targets] is required")
}

func TestFlagsSetTheModelAndRecipeAndTheTestFileDoesNotReachTheWeights(t *testing.T) {
	workInNewFolder(t)
	f, u := waves(30, 17, 1)
	save(t, "f.npy", f, 30, 17)
	save(t, "u.npy", u, 30, 17)
	trainWithTestTimes := func(factor float64) *lab.Run {
		f, u := waves(3, 17, 2)
		save(t, "test-f.npy", floats.ScaleTo(f, factor, f), 3, 17)
		save(t, "test-u.npy", floats.ScaleTo(u, factor, u), 3, 17)
		return kernelkit.Must(lab.Open(oplab(t, "train --inputs f.npy --targets u.npy --test-inputs test-f.npy --test-targets test-u.npy "+
			"--preset smoke --validation 3 --optimizer adam --width 4 --modes 3 --half-open --batch 4 --rate 0.02 --epochs 3").Run))
	}
	run, scaled := trainWithTestTimes(1), trainWithTestTimes(1000)
	model, phase := run.Experiment.Model.(operators.FNO), run.Experiment.Recipe[0]
	// Three passes over 27 samples need 21 batches of 4.
	if model.Width != 4 || model.Modes != 3 || !model.HalfOpen || phase.Batch != 4 || phase.Rate != 0.02 || run.Steps != 21 {
		t.Errorf("%d steps of %+v on %+v", run.Steps, phase, model)
	}
	if run.TestError == scaled.TestError || !reflect.DeepEqual(kernelkit.Must(run.Weights()), kernelkit.Must(scaled.Weights())) {
		t.Error("the test set must change the test error, and no weight")
	}
}

func TestTrainNamesFaultsInFlags(t *testing.T) {
	workInNewFolder(t)
	save(t, "square.npy", slices.Repeat([]float64{1, 2}, 10*16*8), 10, 16, 16)
	for flags, want := range map[string]string{
		"--modes 32":                  "32 modes do not fit along axis 0 of the grid (rows): its 18 points, padding included, hold at most 9",
		"--batch 0":                   "--batch is 0",
		"--rate NaN":                  "--rate is NaN",
		"--epochs 2 --steps 3":        "[epochs steps] were all set",
		"--model deeponet --modes 4":  "--modes: the model deeponet has no single setting Modes",
		"--model cnn --width 4":       `no model "cnn"`,
		"--model sfno-eps2 --width 4": "no single setting Width",
	} {
		refused(t, "train --inputs square.npy --targets square.npy --layout nxy --preset smoke "+flags, want)
	}
}

func TestTrainNamesFaultsInFiles(t *testing.T) {
	workInNewFolder(t)
	f, u := waves(20, 17, 1)
	save(t, "f.npy", f, 20, 17)
	save(t, "short.npy", u[:10*17], 10, 17)
	clear(u[7*17 : 8*17])
	save(t, "zero.npy", u, 20, 17)
	u[3*17] = math.NaN()
	save(t, "nan.npy", u, 20, 17)
	for line, want := range map[string]string{
		"train":                                          "either an experiment",
		"train smooth-1 --inputs f.npy":                  "either an experiment",
		"train --inputs f.npy":                           "both inputs and targets",
		"train --inputs f.npy --targets short.npy":       "20 inputs but 10 targets",
		"train --inputs f.npy --targets nan.npy":         "nan.npy: targets hold NaN in sample 3",
		"train --inputs f.npy --targets zero.npy":        "zero.npy: the target of sample 7 is zero everywhere",
		"train --inputs f.npy --targets f.npy --test 19": "cannot set aside",
	} {
		refused(t, line, want)
	}
}

func TestTrainAndPredictOnABuiltInExperiment(t *testing.T) {
	workInNewFolder(t)
	run := oplab(t, "train smooth-1 --preset smoke --model linear")
	save(t, "f.npy", slices.Repeat([]float64{1}, 33), 1, 33)
	save(t, "alpha.npy", []float64{0.55})
	refused(t, "predict "+run.Run+" --inputs f.npy --out u.npy", "0 params")
	oplab(t, "predict "+run.Run+" --inputs f.npy --params alpha.npy --out u.csv")
	predicted, err := arrays.Read(t.Context(), "u.csv", nil)
	if err != nil {
		t.Fatal(err)
	}
	// For f = 1, u(1) = 1 + 1/Γ(1 + α).
	if u, _ := predicted.Float64s(); math.Abs(u[32]-1-1/math.Gamma(1.55)) > 0.1 {
		t.Errorf("u(1) is predicted as %g", u[32])
	}
}
