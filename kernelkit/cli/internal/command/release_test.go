package command

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
	"github.com/oplab/oplab/kernelkit/cli/internal/jupyter"
	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/kernelkit/internal/release"
)

func TestReleasedFlagsStand(t *testing.T) {
	t.Setenv("OPLAB_PRESET", "")
	var lines []string
	var list func(cmd *cobra.Command)
	list = func(cmd *cobra.Command) {
		lines = append(lines, cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s %s %q", cmd.CommandPath(), f.Name, f.Value.Type(), f.DefValue))
		})
		for _, below := range cmd.Commands() {
			list(below)
		}
	}
	for _, newCommand := range commands {
		list(newCommand(&app{}))
	}
	release.Keeps(t, "testdata/flags.txt", lines)
}

// jsonFields lists each path in a JSON value with its type.
func jsonFields(path string, value any) []string {
	fields := []string{fmt.Sprintf("%s %T", path, value)}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if !strings.HasSuffix(path, ".versions") {
				fields = append(fields, jsonFields(path+"."+name, member)...)
			}
		}
	case []any:
		for _, item := range value {
			fields = append(fields, jsonFields(path+"[]", item)...)
		}
	}
	return fields
}

// taggedFields is the same from a type's tags.
func taggedFields(path string, t reflect.Type) (fields []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if name, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ","); name != "-" && t.Field(i).IsExported() {
			fields = append(append(fields, fmt.Sprintf("%s.%s %s", path, name, t.Field(i).Type.Kind())), taggedFields(path+"."+name, t.Field(i).Type)...)
		}
	}
	return fields
}

func TestReleasedJSONFieldsStand(t *testing.T) {
	pinned, _ := filepath.Abs("testdata/json.txt")
	workInNewFolder(t)
	f, _ := waves(4, 33, 1)
	save(t, "f.npy", f, 4, 33)
	save(t, "alpha.npy", []float64{0.2, 0.4, 0.6, 0.8}, 4)
	save(t, "c.npy", []float64{1500, 1500, 1500, 1500}, 2, 2)
	if err := os.WriteFile("f.csv", []byte("t,f\n0,1\n1,2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	run := oplab(t, "train smooth-1 --preset smoke").Run
	var lines []string
	for _, line := range []string{
		"train smooth-1 --preset smoke", "predict RUN --inputs f.npy --params alpha.npy --targets f.npy --out u.npy", "inspect f.csv", "convert f.csv g.npy",
		"sweep smooth-1 --preset smoke", "sweep smooth-1 --preset smoke --seed 1 --status", "sweep smooth-1 --preset smoke --model mean --slurm --dry-run",
		"runs", "runs export RUN out", "runs rm RUN", "runs import out", "solve fractional --alpha 0.5 --forcing f.csv --out u.csv",
		"solve helmholtz --speed c.npy --spacing 20 --frequency 5 --source 10,10 --out p.npy", "bench --list",
	} {
		var value any
		if err := json.Unmarshal([]byte(expectOutput(t, strings.Fields(strings.Replace(line, "RUN", run, 1)+" --json"), 0)), &value); err != nil {
			t.Fatal(line, err)
		}
		lines = append(lines, jsonFields(line+": ", value)...)
	}
	// These commands take minutes.
	for name, result := range map[string]any{"setup": setup.Installation{}, "doctor": setup.Finding{}, "run": jupyter.Job{}, "bench": bench.Result{}, "records": recorded{}} {
		lines = append(lines, taggedFields(name+": ", reflect.TypeOf(result))...)
	}
	release.Keeps(t, pinned, lines)
}
