package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const squares = `const power = 2.0

func squares(n int) map[string][]float64 {
	return kernelkit.Keep(func() map[string][]float64 {
		fmt.Print("computed ")
		return map[string][]float64{"last": {math.Pow(float64(n), power)}}
	}, n)
}`

func TestKeptValuesSurviveUntilTheirCodeChanges(t *testing.T) {
	store := "OPLAB_STORE=" + t.TempDir()
	k := startKernel(t, installed(t).JupyterPath, store)
	prints := func(want string, cells ...string) {
		t.Helper()
		if got := k.run(t, cells...).Text; got != want {
			t.Errorf("%q printed %q, want %q", cells, got, want)
		}
	}
	const ask = "%%\nfmt.Print(squares(3)[\"last\"])"
	prints("computed [9]", squares, ask)
	prints("computed [9] [16]", "%%\nfmt.Print(squares(3)[\"last\"], squares(4)[\"last\"])")
	k = startKernel(t, installed(t).JupyterPath, store)
	prints("[9]", "// A comment is no code.\n"+squares, ask)
	prints("computed [27]", "const power = 3.0", ask)

	k.run(t, "var gain = 1.0\n\nfunc scaled() float64 { return 2 * gain }")
	prints("2 6 ", "%%\nfor _, gain = range []float64{1, 3} {\n\tfmt.Print(kernelkit.Keep(scaled, gain), \" \")\n}")
	for cell, want := range map[string]string{
		"%%\nn := 3\nfmt.Print(kernelkit.Keep(func() int { return n }))":                  "depends on n",
		"%%\ngain = 5\nfmt.Print(kernelkit.Keep(scaled))":                                 "depends on gain",
		"%%\nn := 3\nfmt.Print(kernelkit.Keep(func() int { n++; return n }, n))":          "may change n",
		"%%\nf := scaled\nfmt.Print(kernelkit.Keep(f))":                                   "written in place",
		"%%\nfmt.Print(kernelkit.Keep(scaled), kernelkit.Keep(func() int { return 1 }))":  "once on a line",
		"%%\nf := math.Sin\nfmt.Print(kernelkit.Keep(func() float64 { return f(1) }, f))": "no plain value",
	} {
		result := k.ask(t, "execute", "", cell).Cells[0]
		if result.mustSay(t, want); result.Status != "error" {
			t.Errorf("%q ended as %s", cell, result.Status)
		}
	}
	unkept := k.run(t, "%%\nfmt.Print(kernelkit.Keep(func() struct{ x int } { return struct{ x int }{7} }))")
	unkept.mustSay(t, "{7}")
	if !strings.Contains(fmt.Sprint(unkept.Data), "capital letter") {
		t.Errorf("no warning says why the value was not kept: %v", unkept.Data)
	}
}

func TestTheCellThatTrainedShowsItsCurveAgain(t *testing.T) {
	const train = "%%\nrun := kernelkit.Must(lab.Train(kernelkit.Context(), experiment.Smooth(1)))\nfmt.Print(run.ID != \"\")"
	const later = train + "\nfmt.Print(1)"
	hasFigure := func(r cellResult) bool {
		return slices.ContainsFunc(r.Data, func(data map[string]any) bool { return data["image/png"] != nil })
	}
	for range 2 { // the second kernel is one after a restart
		k := startKernel(t, installed(t).JupyterPath)
		for range 2 {
			if !hasFigure(k.run(t, train)) || hasFigure(k.run(t, later)) {
				t.Fatal("the first cell, and no other, should show the loss curve")
			}
		}
	}
}
