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
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/lab"
)

// tabulate saves f at every index of a shape, and gives the values. F also gets three numbers that belong to the first index.
func tabulate(t *testing.T, name string, f func(a []float64, x []float64, i []int) float64, shape ...int) []float64 {
	values := make([]float64, samples.Size(shape))
	for at := range values {
		i, x := make([]int, len(shape)), make([]float64, len(shape))
		for axis, rest := len(shape)-1, at; axis >= 0; axis, rest = axis-1, rest/shape[axis] {
			i[axis] = rest % shape[axis]
			x[axis] = float64(i[axis]) / float64(max(shape[axis]-1, 1))
		}
		random := rand.New(rand.NewPCG(uint64(i[0]), 7))
		values[at] = f([]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}, x, i)
	}
	save(t, name, values, shape...)
	return values
}

// checkFile compares the known values of a file's first rows.
func checkFile(t *testing.T, name string, want []float64, bound float64, shape ...int) {
	t.Helper()
	a, err := arrays.Read(t.Context(), name, nil)
	if err != nil || !slices.Equal(a.Shape, shape) {
		t.Fatalf("%s has shape %v (%v), want %v", name, a.Shape, err, shape)
	}
	got, _ := a.Float64s()
	want = slices.Clone(want[:len(got)])
	for i := range want {
		if math.IsNaN(want[i]) {
			got[i], want[i] = 0, 0
		}
	}
	if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss < bound) {
		t.Errorf("%s is off by %.3g, want under %g", name, miss, bound)
	}
}

// checkDrawn saves a run's predictions, alone and side by side.
func checkDrawn(t *testing.T, id string, more ...func(*lab.Run) kernelkit.View) {
	t.Helper()
	run, err := lab.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	test, err := run.Experiment.TestSet(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, view := range []kernelkit.View{lab.Predictions(run, 1), lab.SideBySide(test.Head(1), 0, run), lab.Samples(run.Experiment, test.Head(1), lab.Coordinates)} {
		if err := kernelkit.Save("view.svg", view); err != nil {
			t.Error(err)
		}
	}
	for _, view := range more {
		if _, err := view(run)(); err != nil {
			t.Error(err)
		}
	}
}

func sines(a []float64, x float64) float64 {
	return a[0]*math.Sin(math.Pi*x) + a[1]*math.Sin(2*math.Pi*x) + a[2]*math.Cos(math.Pi*x)
}

// integral is that of sines from 0, plus 1.
func integral(a []float64, x float64) float64 {
	return 1 + (a[0]*(1-math.Cos(math.Pi*x))+a[1]*(1-math.Cos(2*math.Pi*x))/2+a[2]*math.Sin(math.Pi*x))/math.Pi
}

const briefly = " --preset smoke --steps 400 --rate 0.01"

// A standing wave's next state needs the last two, which tell its speed.
func TestHistoryLetsTrajectoriesBeLearned(t *testing.T) {
	workInNewFolder(t)
	wave := func(a, x []float64, time int) float64 {
		return 3 + sines(a, x[2])*math.Cos(0.4*float64(time)+5*a[0]*a[1])
	}
	tabulate(t, "u.npy", func(a, x []float64, i []int) float64 { return wave(a, x, i[1]) }, 100, 10, 12)
	later := tabulate(t, "later.npy", func(a, x []float64, i []int) float64 { return wave(a, x, i[1]+2) }, 4, 15, 12)
	one, two := oplab(t, "train --trajectories u.npy --model linear"), oplab(t, "train --trajectories u.npy --history 2 --horizon 2"+briefly)
	if len(two.RolloutErrors) != 8 || !(two.RolloutErrors[7] < 0.03 && one.RolloutErrors[7] > 5*two.RolloutErrors[7]) {
		t.Errorf("the rollouts' errors are %v with one state, and %v with two", one.RolloutErrors, two.RolloutErrors)
	}
	oplab(t, "predict "+two.Run+" --inputs u.npy[:4,:2] --rollout 15 --out next.npy")
	checkFile(t, "next.npy", later, 0.05, 4, 15, 12)
	var out, errs strings.Builder
	var scored struct {
		Errors []float64 `json:"rollout_errors"`
	}
	if Execute(nil, strings.Fields("predict --json "+two.Run+" --inputs u.npy[:4] --targets later.npy"), &out, &errs); json.Unmarshal([]byte(out.String()), &scored) != nil ||
		len(scored.Errors) != 15 || floats.Max(scored.Errors) > 0.08 {
		t.Errorf("got %s%s", &out, &errs)
	}

	oplab(t, "predict "+one.Run+" --inputs u.npy[:4,0] --rollout 3 --out a.npy")
	oplab(t, "predict "+one.Run+" --inputs u.npy[0,0] --rollout 3 --out lone.npy")
	oplab(t, "predict "+one.Run+" --inputs u.npy[:4] --rollout 3 --out b.npy")
	whole, _ := arrays.Read(t.Context(), "b.npy", nil)
	want, _ := whole.Float64s()
	checkFile(t, "a.npy", want, 1e-6, 4, 3, 12)
	checkFile(t, "lone.npy", want, 1e-6, 3, 12)
	checkDrawn(t, two.Run, func(run *lab.Run) kernelkit.View { return lab.RolloutErrors(run) })

	for line, want := range map[string]string{
		"train --trajectories u.npy --history 8 --horizon 3":                "10 states, too few",
		"train --trajectories u.npy --inputs u.npy":                         "both the inputs and the targets",
		"train --trajectories u.npy[:,0]":                                   "[samples, time, grid…]",
		"train --inputs u.npy --targets u.npy --history 2":                  "are for --trajectories",
		"train --trajectories u.npy --model deeponet-2step --horizon 2":     "cannot be unrolled",
		"predict " + two.Run + " --inputs u.npy[:,0] --out x.npy":           "starts from 2 states",
		"predict " + two.Run + " --inputs u.npy[:,:1] --out x.npy":          "starts from 2 states",
		"predict " + two.Run + " --inputs u.npy --targets u.npy":            "FILE[:, 2:12]",
		"predict " + two.Run + " --inputs u.npy --rollout 0 --out x.npy":    "1 or more",
		"predict " + two.Run + " --inputs u.npy --rollout 2 --out x.csv":    "CSV",
		"predict " + two.Run + " --inputs u.npy --points u.npy --out x.npy": "lie on a grid",
	} {
		refused(t, line, want)
	}
}

func TestOtherShapesAreLearned(t *testing.T) {
	workInNewFolder(t)
	const n = 200
	nan := math.NaN()
	tabulate(t, "f.npy", func(a, x []float64, _ []int) float64 { return sines(a, x[1]) }, n, 10)
	tabulate(t, "a.npy", func(a, _ []float64, i []int) float64 { return a[i[1]] }, n, 3)
	u := tabulate(t, "u.npy", func(a, x []float64, _ []int) float64 { return integral(a, x[1]) }, n, 32)
	tabulate(t, "traces.npy", func(a, x []float64, i []int) float64 { return a[i[1]%3] * math.Sin(9*x[2]+x[3]) }, n, 5, 40, 8)
	image := tabulate(t, "image.npy", func(a, x []float64, _ []int) float64 { return integral(a, x[2]) * (1 + x[3]) }, n, 1, 8, 8)
	tabulate(t, "f3.npy", func(a, x []float64, _ []int) float64 { return sines(a, x[1]) * (1 + x[2]*x[3]) }, n, 7, 5, 6)
	u3 := tabulate(t, "u3.npy", func(a, x []float64, _ []int) float64 { return integral(a, x[1]) * (1 + x[2]*x[3]) }, n, 7, 5, 6)
	tabulate(t, "holed.npy", func(a, x []float64, i []int) float64 {
		return map[bool]float64{true: nan, false: sines(a, x[1])}[(i[0]*7+i[1]*i[1])%5 == 0]
	}, n, 32)
	tabulate(t, "land.npy", func(a, x []float64, i []int) float64 {
		return map[bool]float64{true: nan, false: integral(a, x[1])}[(i[0]+i[1])%3 == 0]
	}, n, 32)
	// The mean's error is about 0.4 in each.
	for _, c := range []struct {
		train, predict string
		want           []float64
		shape          []int
	}{
		{"--inputs f.npy --targets u.npy", "--inputs f.npy", u, []int{n, 32}},
		{"--params a.npy --targets u.npy --model deeponet --width 16", "--params a.npy", u, []int{n, 32}},
		{"--inputs traces.npy --targets image.npy", "--inputs traces.npy", image, []int{n, 1, 8, 8}},
		{"--inputs f.npy --targets image.npy --model transformer --width 16", "--inputs f.npy", image, []int{n, 1, 8, 8}},
		{"--inputs f3.npy --targets u3.npy --layout nxyz --batch 4", "--inputs f3.npy", u3, []int{n, 7, 5, 6}},
		{"--inputs f3.npy --targets u3.npy --layout nxyz --batch 4 --model transolver --width 16", "--inputs f3.npy", u3, []int{n, 7, 5, 6}},
		{"--inputs holed.npy --targets land.npy --mask NaN", "--inputs holed.npy", u, []int{n, 32}},
	} {
		t.Log(c.train)
		run := oplab(t, "train "+c.train+briefly)
		if oplab(t, "predict "+run.Run+" --out out.npy "+c.predict); !(run.TestError < 0.1) {
			t.Errorf("the test error is %g", run.TestError)
		}
		checkFile(t, "out.npy", c.want, 0.1, c.shape...)
		checkDrawn(t, run.Run)
	}
	refused(t, "train --inputs holed.npy --targets u.npy", "--mask nan")
	refused(t, "train --inputs holed.npy --targets u.npy --mask -999", "the only one is nan")
	refused(t, "train --inputs f.npy --targets land.npy --mask nan --model deeponet-2step", "cannot leave out missing values")
	refused(t, "train --inputs f.npy --targets u.npy --model memory", "on one grid")
	refused(t, "train --inputs f.npy --targets u.npy --test-inputs f3.npy --test-targets u.npy", "the test set")
}

func TestPointsAreReadAsTheyCome(t *testing.T) {
	workInNewFolder(t)
	place := func(i, j int) float64 { return rand.New(rand.NewPCG(uint64(i), uint64(j))).Float64() }
	tabulate(t, "sensors.csv", func(_, _ []float64, i []int) float64 { return 100 * place(0, i[0]) }, 10)
	tabulate(t, "probes.npy", func(_, x []float64, _ []int) float64 { return 100 * x[0] }, 32)
	tabulate(t, "others.npy", func(_, x []float64, _ []int) float64 { return 100 - 100*x[0] }, 7, 1)
	tabulate(t, "f.npy", func(a, _ []float64, i []int) float64 { return sines(a, place(0, i[1])) }, 200, 10)
	tabulate(t, "u.npy", func(a, x []float64, _ []int) float64 { return integral(a, x[1]) }, 200, 32)
	others := tabulate(t, "v.npy", func(a, x []float64, _ []int) float64 { return integral(a, 1-x[1]) }, 200, 7)
	run := oplab(t, "train --inputs f.npy --targets u.npy --points sensors.csv --target-points probes.npy --width 16"+briefly)
	oplab(t, "predict "+run.Run+" --inputs f.npy[:,::-1] --points sensors.csv[::-1] --target-points others.npy --out out.npy")
	if checkFile(t, "out.npy", others, 0.05, 200, 7); run.Model != "deeponet" {
		t.Errorf("the default for sensors is %s", run.Model)
	}
	oplab(t, "predict "+run.Run+" --inputs f.npy --targets u.npy")
	checkDrawn(t, run.Run)

	// Two files of samples with 24 and 17 points of their own, in a plane.
	var u []float64
	for name, m := range map[string]int{"a": 24, "b": 17} {
		tabulate(t, name+"-xy.npy", func(_, _ []float64, i []int) float64 { return place(i[0], 2*i[1]+i[2]) }, 150, m, 2)
		tabulate(t, name+"-f.npy", func(a, _ []float64, i []int) float64 { return sines(a, place(i[0], 2*i[1])) }, 150, m)
		if values := tabulate(t, name+"-u.npy", func(a, _ []float64, i []int) float64 { return integral(a, place(i[0], 2*i[1])) }, 150, m); m == 17 {
			u = values
		}
	}
	run = oplab(t, "train --inputs a-f.npy --inputs b-f.npy --targets a-u.npy --targets b-u.npy --points a-xy.npy --points b-xy.npy --width 16"+briefly)
	oplab(t, "predict "+run.Run+" --inputs b-f.npy --points b-xy.npy --out out.npy")
	checkFile(t, "out.npy", u, 0.15, 150, 17)
	checkDrawn(t, run.Run)
	for line, want := range map[string]string{
		"train --inputs f.npy --targets u.npy --points sensors.csv":                                               "unless you give their target points",
		"train --inputs f.npy --targets f.npy --points probes.npy":                                                "do not lie at 32 points",
		"train --inputs f.npy --targets f.npy --points sensors.csv --model fno":                                   "try transolver",
		"train --inputs a-f.npy --targets a-u.npy --points a-xy.npy[:9]":                                          "9 sets of points but 150 inputs",
		"train --inputs a-f.npy --targets a-u.npy --points a-xy.npy --test-inputs b-f.npy --test-targets b-u.npy": "--test-points",
		"train --inputs a-f.npy --inputs b-f.npy --targets a-u.npy --targets b-u.npy":                             "may differ only",
		"predict " + run.Run + " --inputs b-f.npy --out x.npy":                                                    "points of its own",
		"predict " + run.Run + " --inputs b-f.npy --points a-xy.npy --out x.npy":                                  "do not lie at the 24 points",
		"predict " + run.Run + " --inputs b-f.npy --points b-xy.npy[...,:1] --out x.npy":                          "with 2 coordinates",
	} {
		refused(t, line, want)
	}
}

func TestStreamedAndTransposedFilesGiveTheSameRun(t *testing.T) {
	workInNewFolder(t)
	value := func(n, time, x int) float64 { return 2 + math.Sin(float64(n*n+time)+0.5*float64(x)) }
	tabulate(t, "ntx.npy", func(_, _ []float64, i []int) float64 { return value(i[0], i[1], i[2]) }, 30, 5, 8)
	tabulate(t, "xnt.npy", func(_, _ []float64, i []int) float64 { return value(i[1], i[2], i[0]) }, 8, 30, 5)
	const rest = " --history 2 --horizon 2 --preset smoke --steps 20"
	held := oplab(t, "train --trajectories ntx.npy"+rest)
	t.Setenv("OPLAB_HOLD", "0")
	streamed := oplab(t, "train --trajectories xnt.npy[:,:11] --trajectories xnt.npy[:,11:] --layout xnt"+rest)
	if held.Run == streamed.Run || held.TestError != streamed.TestError || !slices.Equal(held.RolloutErrors, streamed.RolloutErrors) {
		t.Errorf("in memory the run is %+v, and from disk %+v", held, streamed)
	}
	oplab(t, "predict "+held.Run+" --inputs ntx.npy --rollout 3 --out a.npy")
	oplab(t, "predict "+streamed.Run+" --inputs xnt.npy --rollout 3 --out b.npy")
	b, _ := arrays.Read(t.Context(), "b.npy[4,7]", nil)
	want, _ := b.Float64s()
	checkFile(t, "a.npy[7,:,4]", want, 1e-12, 3)
	t.Setenv("OPLAB_HOLD", "much")
	refused(t, "train --trajectories ntx.npy --preset smoke", "OPLAB_HOLD")
}
