package command

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/plotting"
)

// smoothPairs are random waves f with their integrals u, from 0, on n nodes.
func smoothPairs(samples, n int) (f, u []float64) {
	random := rand.New(rand.NewPCG(3, 0))
	for range samples {
		a, b := random.NormFloat64(), random.NormFloat64()
		for j := range n {
			x := float64(j) / float64(n-1)
			sin, cos := math.Sincos(math.Pi * x)
			f, u = append(f, a*cos+b*2*x), append(u, a*sin/math.Pi+b*x*x)
		}
	}
	return f, u
}

func times(factor float64, values []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(values)), factor, values)
}

func TestTheErrorDoesNotDependOnTheTargetsUnits(t *testing.T) {
	workInNewFolder(t)
	f, u := smoothPairs(60, 16)
	save(t, "f.npy", f, 60, 16)
	for _, model := range []string{"fno", "linear"} {
		var errs []float64
		for _, factor := range []float64{1, 0x1p-72, 0x1p66} {
			save(t, "u.npy", times(factor, u), 60, 16)
			errs = append(errs, oplab(t, "train --inputs f.npy --targets u.npy --preset smoke --steps 30 --model "+model).TestError)
		}
		if spread := floats.Max(errs) / floats.Min(errs); !(spread < 1.05 || model == "linear" && floats.Min(errs) > 0 && floats.Max(errs) < 1e-4) {
			t.Errorf("%s has the errors %v in three units", model, errs)
		}
	}
	for _, factor := range []float64{1e-60, 1e-33, 1e33, 1e60} {
		save(t, "u.npy", times(factor, u), 60, 16)
		refused(t, "train --inputs f.npy --targets u.npy --preset smoke", "rescale")
	}
}

func TestEveryChannelIsLearnedAndAFailureIsNamed(t *testing.T) {
	workInNewFolder(t)
	f, u := smoothPairs(100, 16)
	var channels, noise []float64
	for i, random := 0, rand.New(rand.NewPCG(1, 1)); i < len(f); i++ {
		channels, noise = append(channels, 1e5+1e3*f[i], u[i], 1e-3*f[i]), append(noise, random.NormFloat64())
	}
	save(t, "f.npy", f, 100, 16)
	save(t, "channels.npy", channels, 100, 16, 3)
	save(t, "noise.npy", noise, 100, 16)
	run := oplab(t, "train --inputs f.npy --targets channels.npy --preset quick")
	if len(run.ChannelErrors) != 3 || floats.Max(run.ChannelErrors) > 0.02 || len(run.Warnings) > 0 {
		t.Errorf("trained %+v", run)
	}
	opened := kernelkit.Must(lab.Open(run.Run))
	if panels := kernelkit.Must(lab.Predictions(opened, 2)()).(plotting.Grid).Panels; len(panels) != 2*4 {
		t.Errorf("two samples of one input and three outputs have %d panels", len(panels))
	}
	if plain := kernelkit.Must(lab.Train(t.Context(), opened.Experiment.With("Recipe.Loss", "RelativeL2").WithSteps(200))); !strings.Contains(plain.String(), "Channel 2 has") {
		t.Errorf("with the plain loss, no warning names the smallest channel: %v", plain)
	}
	if run = oplab(t, "train --inputs f.npy --targets noise.npy --preset smoke"); len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0], "no better than") {
		t.Errorf("noise gave %+v", run)
	}
	for range 2 {
		refused(t, "train smooth-1 --preset smoke --steps 100 --rate 0.3", "diverged")
	}
}

func TestALoneSampleGivesOnePredictionInItsOwnForm(t *testing.T) {
	workInNewFolder(t)
	f, u := smoothPairs(20, 16)
	save(t, "f.npy", f, 20, 16)
	save(t, "u.npy", u, 20, 16)
	predict := "predict " + oplab(t, "train --inputs f.npy --targets u.npy --preset smoke --model linear").Run + " --out out.npy --inputs "
	for _, shape := range [][]int{{16}, {16, 1}, {1, 16}} {
		save(t, "one.npy", f[:16], shape...)
		expectOutput(t, strings.Fields(predict+"one.npy --json"), 0, `"samples": 1,`, `"warnings": []`)
		out := kernelkit.Must(arrays.Read(t.Context(), "out.npy", nil))
		if !slices.Equal(out.Shape, shape) || !floats.EqualApprox(kernelkit.Must(out.Float64s()), u[:16], 1e-4) {
			t.Errorf("a sample of shape %v gave %v", shape, out.Shape)
		}
	}
	save(t, "metres.npy", times(1000, f), 20, 16)
	expectOutput(t, strings.Fields(predict+"metres.npy"), 0, "far outside the training data")
	save(t, "columns.npy", f[:48], 16, 3)
	expectOutput(t, strings.Fields(predict+"columns.npy"), 0, "transpose the file")
}

func TestTheTransformerCarriesToAFinerMesh(t *testing.T) {
	workInNewFolder(t)
	for name, n := range map[string]int{"": 64, "fine-": 127} {
		f, u := smoothPairs(100, n)
		save(t, name+"f.npy", f, 100, n)
		save(t, name+"u.npy", u, 100, n)
	}
	run := oplab(t, "train --inputs f.npy --targets u.npy --model transformer --preset quick --steps 500 --batch 8").Run
	var errs [2]struct{ Error float64 }
	for i, name := range []string{"", "fine-"} {
		kernelkit.MustDo(json.Unmarshal([]byte(expectOutput(t, []string{"predict", run, "--json", "--inputs", name + "f.npy", "--targets", name + "u.npy"}, 0)), &errs[i]))
	}
	if t.Log(errs); errs[0].Error > 0.05 || errs[1].Error > 3*errs[0].Error {
		t.Errorf("the errors on 64 and 127 nodes are %v", errs)
	}
}
