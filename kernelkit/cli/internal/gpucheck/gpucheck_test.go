package gpucheck

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
)

// The test binary doubles as the workers.
func TestMain(m *testing.M) {
	var err error
	switch args := append(os.Args[1:], ""); args[0] {
	case "worker":
		err = Serve(context.Background(), os.Args[2:], os.Stdout)
	case "bench-worker":
		err = bench.Serve(context.Background(), args[1], args[2], nil, os.Stdin, os.Stdout)
	case "hang":
		time.Sleep(time.Hour)
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// openCPU installs the plugin first on a new machine.
func openCPU(t *testing.T) *device.Device {
	if _, err := device.Open(); err != nil {
		if output, err := exec.Command("go", "run", "github.com/oplab/oplab", "setup", "--only", "plugin").CombinedOutput(); err != nil {
			t.Fatalf("installing the XLA plugin: %v\n%s", err, output)
		}
	}
	d, err := device.Open()
	if err != nil {
		t.Fatal(err)
	}
	if describe(d).GPU {
		t.Skip("this rehearses on the CPU")
	}
	return d
}

// bareMachine has an empty home, and no program on its PATH.
func bareMachine(t *testing.T, plugin string) Options {
	for name, value := range map[string]string{"OPLAB_HOME": t.TempDir(), "PATH": t.TempDir(), "OPLAB_PYTHON": "", "OPLAB_PLUGIN": plugin} {
		t.Setenv(name, value)
	}
	return Options{Out: filepath.Join(t.TempDir(), "report.json"), Deadline: time.Hour,
		Worker: []string{os.Args[0], "worker"}, BenchWorker: []string{os.Args[0], "bench-worker"}}
}

// written runs a check, and reads its report from the file.
func written(t *testing.T, o Options, p plan) (r Report, findings map[string]Finding) {
	returned, err := run(t.Context(), o, p)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(o.Out)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err != nil || r.Text() != returned.Text() {
		t.Fatalf("the file differs from the report (%v):\n%s", err, text)
	}
	findings = map[string]Finding{}
	for _, f := range r.Findings {
		findings[f.Name] = f
	}
	return r, findings
}

func TestRehearsalFindsOnlyThePlantedFault(t *testing.T) {
	d := openCPU(t)
	p := plan{models: modelCases[:2], resumes: resumeCases[:1], timed: timedRows[3:], archived: filepath.Join(t.TempDir(), referenceFile)}
	archived, err := makeReference(t.Context(), d, p.models)
	if err != nil {
		t.Fatal(err)
	}
	archived.Models["sfno-eps1"].Gradients["block/0/mlp/1/bias"][0] *= 1.01
	text, _ := json.Marshal(archived)
	if err := os.WriteFile(p.archived, text, 0o600); err != nil {
		t.Fatal(err)
	}
	r, _ := written(t, bareMachine(t, d.Plugin), p)
	for _, f := range r.Findings {
		if planted := f.Name == "model: sfno-eps1"; planted && (f.State != Failed || !strings.Contains(f.Detail, "block/0/mlp/1/bias")) || !planted && f.State != Passed {
			t.Errorf("%+v", f)
		}
	}
	if r.Verdict != Failed || r.GPU || len(r.Findings) != 8 || len(r.Times) != 1 || r.Times[0].Device != "cpu" || r.Machine["plugin"] != d.Plugin ||
		!strings.Contains(r.Text(), "No GPU was checked") {
		t.Error(r.Text())
	}
}

func TestAHungDeviceStillGivesAReport(t *testing.T) {
	o := bareMachine(t, "")
	o.Worker[1], o.Deadline = "hang", 200*time.Millisecond
	r, _ := written(t, o, plan{models: modelCases, timed: timedRows})
	if r.Verdict != Incomplete || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Detail != "out of time" }) {
		t.Error(r.Text())
	}
}

func TestAMissingPluginIsTheFinding(t *testing.T) {
	r, findings := written(t, bareMachine(t, ""), plan{models: modelCases})
	if r.Verdict != Failed || !strings.Contains(findings["device"].Detail, "no XLA plugin") || findings["model: fno"].Detail != "the device did not open" {
		t.Error(r.Text())
	}
}

func TestBadOptionsAreRefusedAtOnce(t *testing.T) {
	for want, o := range map[string]Options{"must be positive": {Out: "unused"}, "cannot write": {Out: t.TempDir(), Deadline: time.Hour}} {
		if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestValuesOfAnotherBinaryAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), referenceFile)
	for text, want := range map[string]string{`{"Binary": "00"}`: "another oplab binary", `{"Bin`: "damaged"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readReference(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestOneBitBreaksAResume(t *testing.T) {
	weights := func(x float32) map[string]dataset.Array {
		return map[string]dataset.Array{"w": {Values: []float32{2, x}}}
	}
	if sameBits("weight", weights(1), weights(1)) != nil || sameBits("weight", weights(math.Nextafter32(1, 2)), weights(1)) == nil {
		t.Error("sameBits does not tell equal from nearly equal")
	}
}

func TestThePlanCoversEveryModelAndNamesRealRows(t *testing.T) {
	for _, name := range spec.Models() {
		if !slices.ContainsFunc(modelCases, func(m modelCase) bool { return reflect.TypeOf(m.model) == reflect.TypeOf(spec.Model(name)) }) {
			t.Errorf("the model %s has no case", name)
		}
	}
	for _, row := range timedRows {
		if found, err := bench.Rows(bench.Options{Rows: []string{row}}); err != nil || len(found) != 1 {
			t.Errorf("%q names the rows %q (%v)", row, found, err)
		}
	}
}

func TestThePluginOfAnInstalledJAXIsFound(t *testing.T) {
	interpreter, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Skip("needs python3")
	}
	site, toolkit := filepath.Join(t.TempDir(), "site packages"), t.TempDir()
	plugin, libraries := filepath.Join(site, "jax_plugins/xla_cuda99/xla_cuda_plugin.so"), filepath.Join(site, "nvidia/cu99/lib")
	for _, dir := range []string{plugin, libraries, filepath.Join(toolkit, "nvvm/libdevice")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	bareMachine(t, "")
	for name, value := range map[string]string{"OPLAB_PYTHON": string(interpreter), "PYTHONPATH": site, "XLA_FLAGS": "--mine", "LD_LIBRARY_PATH": "/driver"} {
		t.Setenv(name, value)
	}
	p, err := surveyPython(t.Context())
	if err != nil || !slices.Contains(p.Toolkits, filepath.Dir(libraries)) {
		t.Fatal(p, err)
	}
	p.Toolkits = []string{filepath.Dir(libraries)} // without any that this Python really has
	t.Setenv("CUDA_HOME", toolkit)
	got := p.cudaVariables()
	if got["OPLAB_PLUGIN"] != plugin || got["XLA_FLAGS"] != `--mine --xla_gpu_cuda_data_dir="`+toolkit+`"` ||
		!strings.HasPrefix(got["LD_LIBRARY_PATH"], "/driver:") || !strings.Contains(got["LD_LIBRARY_PATH"], libraries) {
		t.Errorf("got %q", got)
	}
	t.Setenv("OPLAB_PLUGIN", "mine.so")
	if got := p.cudaVariables(); got != nil {
		t.Errorf("OPLAB_PLUGIN was overridden by %q", got)
	}
}
