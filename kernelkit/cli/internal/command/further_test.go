package command

import (
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators/fit"
)

func open(t *testing.T, id string) *lab.Run {
	t.Helper()
	run, err := lab.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestARunStartsAtItsParentsError(t *testing.T) {
	workInNewFolder(t)
	f, u := waves(60, 17, 1)
	save(t, "f.npy", f, 60, 17)
	save(t, "u.npy", u, 60, 17)
	f, u = waves(30, 33, 2)
	save(t, "f2.npy", f, 30, 33)
	save(t, "u2.npy", times(1.1, u), 30, 33)
	parent := open(t, oplab(t, "train --inputs f.npy --targets u.npy --preset smoke --steps 300 --rate 0.01").Run)
	if parent.Experiment.Name != "f.npy → u.npy" {
		t.Errorf("the run is named %q", parent.Experiment.Name)
	}
	same := oplab(t, "train --from "+parent.ID[:6]+" --model fno --width 12 --loss l2+0.1*h1 --steps 5 --keep-best")
	if got, want := open(t, same.Run).History[0].Validation, parent.History[len(parent.History)-1].Validation; got != want || same.Run == parent.ID || same.Parent != parent.ID {
		t.Errorf("%+v starts at %g, and its parent ended at %g", same, got, want)
	}

	const other = " --inputs f2.npy --targets u2.npy --preset smoke --steps 100 --rate 0.01 --freeze lift,block/[01] --from "
	child := open(t, oplab(t, "train"+other+parent.ID).Run)
	before, _ := parent.Weights()
	after, _ := child.Weights()
	for name, w := range before {
		still := slices.ContainsFunc([]string{"statistics/", "lift/", "block/0/", "block/1/"}, func(scope string) bool { return strings.HasPrefix(name, scope) })
		if slices.Equal(w.Values, after[name].Values) != still {
			t.Errorf("%s should stay: %t", name, still)
		}
	}
	if start := child.History[0].Validation; !(child.TestError < start/2) {
		t.Errorf("on new data the error goes from %g to %g", start, child.TestError)
	}
	var swept struct{ Results []experiment.Result }
	if sweepCommand(t, "--seed 0,1"+other+parent.ID, 0, &swept); len(swept.Results) != 2 || swept.Results[0].Run != child.ID {
		t.Errorf("the sweep gave %+v, and train %s", swept.Results, child.ID)
	}
	if e := child.Experiment; e.WithPreset(experiment.Quick).Parent != e.Parent || e.WithModel("mean").Parent.Run != "" || e.WithModel("unet").Check() == nil {
		t.Error("a preset should keep the parent, a baseline drop it, and another model be refused")
	}

	baseline := oplab(t, "train --inputs f.npy --targets u.npy --model mean").Run
	for line, want := range map[string]string{
		"train --from " + parent.ID + " --freeze head":      "only those under block/0",
		"train --from " + parent.ID + " --freeze *":         "no weight to train",
		"train --from " + parent.ID + " --width 8":          "brings its run's model",
		"train smooth-1 --preset smoke --from " + parent.ID: "cannot start from run " + parent.ID,
		"train --from " + baseline:                          "closed form",
		"train smooth-1 --freeze lift":                      "needs --from",
		"train --from " + parent.ID + " --loss residual":    "no residual of its own",
		"train smooth-1 --loss l1":                          "choose from balanced",
		"train smooth-1 --loss l2+":                         "write it like",
		"train smooth-1 --loss -2*l2":                       "above 0",
		"train smooth-1 --loss fractional{Nu=1}":            `no field "Nu"`,
		"train smooth-1 --patience 0":                       "above 0",
		"train smooth-1 --preset smoke --labelled 999":      "has 72 pairs",
	} {
		refused(t, line, want)
	}
	oplab(t, "runs rm "+parent.ID)
	if _, err := lab.Train(t.Context(), child.Experiment.WithSeed(9)); err == nil || !strings.Contains(err.Error(), "must be in this store") {
		t.Errorf("with its parent gone, got %v", err)
	}
}

func TestStagedModelsGoOnWithoutTheirClosedFormStart(t *testing.T) {
	workInNewFolder(t)
	parent := open(t, oplab(t, "train smooth-1 --preset smoke --model memory").Run)
	child := open(t, oplab(t, "train smooth-2 --preset smoke --steps 1 --rate 1e-9 --from "+parent.ID).Run)
	if first, last := child.History[0].Validation, child.History[1].Validation; max(first/last, last/first) > 1.001 {
		t.Errorf("a step of no size takes the error from %g to %g", first, last)
	}
}

func TestAResidualIsThatOfTheProblemAsItIsTrained(t *testing.T) {
	workInNewFolder(t)
	e := experiment.Smooth(2).WithPreset(experiment.Smoke).WithModel("deeponet").With("width", 8).With("labelled", 3).With("loss", "l2 + 1e+0*Residual").With("Problem.Mu", -3)
	run, err := lab.Train(t.Context(), e)
	if err != nil || strings.Contains(run.String(), "true targets") {
		t.Fatal(run, err)
	}
	if got := open(t, run.ID).Experiment.Recipe.Residuals(); len(got) != 1 || got[0] != fit.Loss(fit.FractionalResidual{Mu: -3, U0: 1}) {
		t.Errorf("the residuals are %+v", got)
	}
	f, u := waves(20, 17, 1)
	save(t, "f.npy", f, 20, 17)
	save(t, "u.npy", u, 20, 17)
	const files = "train --inputs f.npy --targets u.npy --preset smoke --model deeponet --width 8 --unlabelled "
	if wrong := oplab(t, files+"f.npy[:7] --loss l2+fractional{Alpha=0.5}"); !strings.Contains(strings.Join(wrong.Warnings, ""), "true targets have a fit.FractionalResidual of 0.99") {
		t.Errorf("another equation's residual gives the warnings %q", wrong.Warnings)
	}
	refused(t, files+"f.npy[:,:9]", "but a training sample has")
}
