package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit/lab"
)

func sweepCommand(t *testing.T, line string, wantStatus int, result any) (stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if status := Execute(nil, strings.Fields("sweep --json --preset smoke "+line), &out, &errs); status != wantStatus {
		t.Fatalf("oplab sweep %s ended with %d:\n%s%s", line, status, &out, &errs)
	}
	if result != nil {
		if err := json.Unmarshal([]byte(out.String()), result); err != nil {
			t.Fatalf("oplab sweep %s printed %s: %v", line, &out, err)
		}
	}
	return errs.String()
}

func TestSweep(t *testing.T) {
	workInNewFolder(t)
	const grid = "smooth-1 --model fno,mean --optimizer adam --seed 3-4 --rate 1e-2 --width 2 --steps 8 --set Model.Modes=2 --set Recipe.Batch=4 --threads 1 "
	t.Setenv("OPLAB_THREADS", "1")

	var plan lab.SweepPlan
	sweepCommand(t, grid+"--slurm --partition gpu --gpus a100:1 --time 1-02:30 --memory 8G --dry-run", 0, &plan)
	if len(plan.Scripts) != 2 || !strings.Contains(plan.Scripts[1].Text, "--gres=gpu:a100:1\n#SBATCH --mem=8G\n#SBATCH --time=26:30:00\n") {
		t.Errorf("the scripts are %v", plan.Scripts)
	}
	if runs := plan.Costs[1]; len(plan.Costs) != 3 || runs.Jobs != 2 || runs.Units != 8 || !(runs.Seconds > 0) || plan.Costs[0].Unknown != "" {
		t.Errorf("the costs are %+v", plan.Costs)
	}
	if _, err := os.Stat(os.Getenv("OPLAB_STORE")); err == nil {
		t.Error("the dry run wrote to the store")
	}

	var result swept
	sweepCommand(t, grid+"--out grid.json", 0, &result)
	if r := result.Results; len(r) != 3 || r[1].Seed != 4 || r[1].Steps != 8 || r[0].TestError == r[1].TestError {
		t.Errorf("the results are %+v", r)
	}
	if c, err := lab.Recorded("grid.json"); err != nil || len(c.Results) != 3 {
		t.Errorf("the record has %d results: %v", len(c.Results), err)
	}
	if said := sweepCommand(t, grid+"--rate 1e30 --seed 3", 1, &result); !strings.Contains(said, "2 of 6 tasks failed") || !strings.Contains(result.Tasks[3].Detail, "diverged") {
		t.Errorf("with a rate that diverges it said %q, and the tasks are %+v", said, result.Tasks)
	}

	sweepCommand(t, grid+"--export all", 0, &result)
	t.Setenv("OPLAB_STORE", t.TempDir())
	folders, _ := filepath.Glob("all/*")
	oplab(t, "runs import "+strings.Join(folders, " "))
	if sweepCommand(t, grid+"--status", 0, &result); result.Count("done") != 4 {
		t.Errorf("after the import the tasks are %+v", result.Tasks)
	}
}

func TestSweepRefuses(t *testing.T) {
	workInNewFolder(t)
	for line, want := range map[string]string{
		"":                               "name a sweep (paper, thesis)",
		"papr":                           `no experiment "papr"`,
		"paper --seed 1":                 "is fixed",
		"paper --partition gpu":          "need --slurm",
		"paper --slurm --time soon":      "like 90m",
		"paper --detach":                 "only a sweep on Slurm",
		"paper --export all":             "nothing of this sweep",
		"smooth-1 --seed 4-1":            "a range rises",
		"smooth-1 --set Model.Layers":    "lists no values",
		"smooth-1 --set Model.Depth=1,2": `no field "Depth"`,
		"smooth-1 --out x.csv":           "end in .json",
	} {
		if said := sweepCommand(t, line, 1, nil); !strings.Contains(said, want) {
			t.Errorf("oplab sweep %s said %q, want %q", line, said, want)
		}
	}
}

func TestSweepReadsListsAndLimits(t *testing.T) {
	grid, err := parseGrid([]string{"Model.Tokens=[8,8],[4,4]", "rate=1e-3", "seed=0-1,7"})
	if text, _ := json.Marshal(grid); err != nil || string(text) != `{"Model.Tokens":["[8,8]","[4,4]"],"rate":["1e-3"],"seed":[0,1,"7"]}` {
		t.Errorf("the grid is %s: %v", text, err)
	}
	for text, minutes := range map[string]float64{"": 0, "90": 90, "1:30": 1.5, "04:00:00": 240, "1-1": 1500, "1-1:05": 1505, "0-0:1:30": 1.5, "2h": 120} {
		if limit, err := parseLimit(text); err != nil || limit != time.Duration(minutes*float64(time.Minute)) {
			t.Errorf("%q is read as %v: %v", text, limit, err)
		}
	}
}
