package command

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
)

func TestAnEnsembleOnFilesIsFoundAgain(t *testing.T) {
	workInNewFolder(t)
	f, u := waves(36, 8, 1)
	save(t, "f.npy", f, 36, 8)
	save(t, "u.npy", u, 36, 8)
	const train = "ensemble --inputs f.npy --targets u.npy --model deeponet --width 4 --optimizer adam --preset smoke --steps 3 --seeds 2"
	refused(t, train, "9 or more validation")
	refused(t, train+" --out m.npy", "--new-inputs")
	refused(t, train+" --new-inputs f.npy --lower m.npy --upper ./m.npy", "two results")
	output := func(line string) string { return expectOutput(t, strings.Fields(line), 0) }
	var result struct{ Runs []string }
	if err := json.Unmarshal([]byte(output(train+" --validation 12 --test 12 --json")), &result); err != nil || len(result.Runs) != 2 {
		t.Fatal(result, err)
	}
	a, both := result.Runs[0], strings.Join(result.Runs, " ")
	refused(t, "ensemble "+a, "2 or more")
	refused(t, "ensemble "+both+" --steps 4", "--steps")
	oplab(t, "ensemble "+both+" --new-inputs f.npy --out m.npy --lower l.npy --upper h.npy")
	oplab(t, "predict "+a+" --inputs f.npy --out a.npy")
	oplab(t, "predict "+result.Runs[1]+" --inputs f.npy --out b.npy")
	read := func(name string) []float32 {
		return kernelkit.Must(experiment.ReadArray(t.Context(), name+".npy")).Values
	}
	first, second, low, high := read("a"), read("b"), read("l"), read("h")
	for at, mean := range read("m") {
		if miss := mean - (first[at]+second[at])/2; max(miss, -miss) > 1e-3 || !(low[at] < mean && mean < high[at]) {
			t.Fatalf("value %d: %g within %g and %g, from %g and %g", at, mean, low[at], high[at], first[at], second[at])
		}
	}

	oplab(t, "runs label "+a+" keeper")
	for line, want := range map[string]string{"runs --label KEEP": a, "runs --seed 0 --json": `"user_label": "keeper"`, "runs --seed 7": "Nothing matches",
		"runs": "└ error bars from 2 runs", "runs show " + a: "Model.Width", "runs diff " + both + " --json": `"name": "Seed"`} {
		if got := output(line); !strings.Contains(got, want) {
			t.Errorf("oplab %s lacks %q:\n%s", line, want, got)
		}
	}
}
