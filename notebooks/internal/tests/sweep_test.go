package tests

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// sweptStore has what the named sweeps made in another store, exported and imported.
var sweptStore = sync.OnceValues(func() (string, error) {
	in, err := setUp()
	oplab := func(store string, args ...string) {
		_, fault := output(command(scratch, []string{"OPLAB_STORE=" + store}, in.binary, args...))
		err = errors.Join(err, fault)
	}
	for _, name := range []string{"thesis", "paper"} {
		oplab("cluster", "sweep", name)
		oplab("cluster", "sweep", name, "--export", "exported")
	}
	folders, _ := filepath.Glob(filepath.Join(scratch, "exported", "*"))
	oplab("laptop", append([]string{"runs", "import"}, folders...)...)
	return filepath.Join(scratch, "laptop"), err
})

func TestNamedSweepsRunAndMoveToAnotherStore(t *testing.T) {
	installed(t)
	if _, err := sweptStore(); err != nil {
		t.Fatal(err)
	}
}

func useSweptStore(t *testing.T) {
	installed(t)
	store, _ := sweptStore() // a task that failed concerns only the notebooks that need it
	t.Setenv("OPLAB_STORE", store)
}

// figureNotebooks are those that README.md gives for a figure or a table of either document.
func figureNotebooks(t *testing.T) (names []string) {
	for _, row := range regexp.MustCompile(`(?m)^\| (Fig|Table).*`).FindAllString(string(readFile(t, "README.md")), -1) {
		for _, link := range regexp.MustCompile(`\(([^()#]+\.ipynb)`).FindAllStringSubmatch(row, -1) {
			if !slices.Contains(names, link[1]) {
				names = append(names, link[1])
			}
		}
	}
	if !slices.Contains(names, "thesis/4.5-results.ipynb") {
		t.Fatalf("README.md's tables of figures were misread as %q", names)
	}
	return names
}

// trained lists the store's runs and landscapes.
func trained(t *testing.T) (names []string) {
	var entries []struct{ ID, Kind, Label string }
	if err := json.Unmarshal(succeed(t, command("", nil, installed(t).binary, "runs", "--json")), &entries); err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		if e.Kind == "run" || strings.Contains(e.Label, "landscape") {
			names = append(names, e.ID+" "+e.Label)
		}
	}
	return names
}

// mustTrainNothing returns the check to make afterwards.
func mustTrainNothing(t *testing.T) func() {
	before := trained(t)
	return func() {
		for _, name := range trained(t) {
			if !slices.Contains(before, name) {
				t.Errorf("the notebook made %s, which the named sweeps lack: add it to kernelkit/internal/catalogue/sweeps.go", name)
			}
		}
	}
}

const sweptModel = `type Scaled struct{ Width int }

var gain = math.Sqrt(float64(len("four")))

func (m Scaled) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	h := blocks.Linear(s.In("lift"), in.Standard().Channels(), m.Width)
	return graph.MulScalar(blocks.Linear(s.In("out"), h, in.Outputs), gain)
}

// sweepAndCheck prints whether each swept run is what this process would train.
func sweepAndCheck(widths ...any) {
	log := kernelkit.Must(os.OpenFile("bodies", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666))
	fmt.Fprint(log, "x")
	ctx, e := kernelkit.Context(), experiment.Smooth(1)
	e.Model, e.Recipe = Scaled{}, fit.Recipe{{Steps: 3, Batch: 4}}
	variants := e.Vary(experiment.Grid{"width": widths})
	c := kernelkit.Must(lab.Sweep{Variants: variants, Threads: 1}.Run(ctx))
	os.Setenv("OPLAB_STORE", "again")
	os.Setenv("OPLAB_THREADS", "1")
	for i, v := range variants {
		run := kernelkit.Must(lab.Train(ctx, v.Experiment))
		fmt.Println(v.Label, run.ID == c.Results[i].Run, run.TestError == c.Results[i].TestError)
	}
}`

func TestSweepOfACellsOwnModel(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("OPLAB_STORE", t.TempDir())
	shown := runCells(t, dir, sweptModel+`
%%
sweepAndCheck(2, 3)
fmt.Println("bodies:", len(kernelkit.Must(os.ReadFile("bodies"))))`, "%%\ngain = 3\nsweepAndCheck(2)")
	// The first cell's jobs skip its body. The second's must run it, as it changes the model.
	const want = "Scaled width=2 true true\nScaled width=3 true true\nbodies: 1\nScaled true true\n"
	if got := shown.printed(); got != want {
		t.Errorf("the cells printed\n%s\nwant\n%s", got, want)
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "cells.ipynb")); !strings.Contains(string(text), "Sweep: 3 of 3 tasks done") {
		t.Errorf("the notebook lacks the sweep's last table:\n%s", text)
	}
}
