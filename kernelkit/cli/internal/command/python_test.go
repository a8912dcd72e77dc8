package command

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/python"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

var (
	otherJAX = flag.String("jax", "", "a Python with JAX to run exported scripts in, in place of the pinned one")
	jaxEnv   = python.Env{Name: "test-jax", Requirements: "jax==0.10.2\njaxlib==0.10.2\nnumpy==2.4.6\nscipy==1.17.1\nml-dtypes==0.7.0\nopt-einsum==3.4.0\n"}
)

// pythonTrial gathers calls of exported scripts, and then makes them all in one process.
type pythonTrial struct {
	t           *testing.T
	driver      string
	interpreter func() (string, error)
	run         string // the latest export's id and folder
	lines       [][]string
	wanted      []string // a part of each call's message, or empty where it must agree with oplab
}

func newPythonTrial(t *testing.T) *pythonTrial {
	if testing.Short() {
		t.Skip("it installs JAX")
	}
	driver, err := filepath.Abs("testdata/drive.py")
	p := &pythonTrial{t: t, driver: driver, interpreter: sync.OnceValues(func() (string, error) {
		if *otherJAX != "" {
			return *otherJAX, nil
		}
		return jaxEnv.Ensure(t.Context(), nil)
	})}
	p.must(err)
	go p.interpreter() //nolint:errcheck // finish asks again
	workInNewFolder(t)
	return p
}

func (p *pythonTrial) must(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatal(err)
	}
}

func (p *pythonTrial) files(f experiment.Files, model operators.Model) experiment.Experiment {
	e, err := experiment.FromFiles(p.t.Context(), f)
	p.must(err)
	e.Model = model
	return e
}

// pretend stores a run whose weights are the first ones, shaken so that none is zero. Training would take most of the test's time.
func (p *pythonTrial) pretend(e experiment.Experiment) (id string) {
	data, err := lab.Data(p.t.Context(), e)
	p.must(err)
	d, err := device.Open()
	p.must(err)
	network, err := fit.New(d.Backend, e.Model, data.Train, 0)
	p.must(err)
	weights, err := network.Weights()
	p.must(err)
	for name, w := range weights {
		random := rand.New(rand.NewPCG(uint64(len(name)), 0))
		for i := 0; !strings.HasPrefix(name, "statistics/") && i < len(w.Values); i++ {
			w.Values[i] += 0.02 * float32(random.NormFloat64())
		}
	}
	s, err := store.Default()
	p.must(err)
	key, err := runs.Key(spec.Experiment(e))
	p.must(err)
	writer, err := s.Lock(p.t.Context(), key, nil)
	p.must(err)
	defer writer.Unlock()
	_, err = writer.Commit(store.Commit{Finished: true, Info: runs.Info{Experiment: e.Name, Preset: e.Preset, TestError: new(0.1), Provenance: []runs.Provenance{{}}},
		Files: map[string]store.Tensors{store.WeightsFile: datastore.Tensors(weights), "test-errors": datastore.Tensors(map[string]dataset.Array{"errors": dataset.Zeros(1)})}})
	p.must(err)
	return key.ID
}

func (p *pythonTrial) export(e experiment.Experiment, flags string) {
	p.run = p.pretend(e)
	oplab(p.t, fmt.Sprintf("runs export %s %[1]s --python %s", p.run, flags))
	text, err := os.ReadFile(p.run + "/forward.mlir")
	p.must(err)
	if _, twoStep := e.Model.(operators.TwoStepDeepONet); twoStep {
		if description, _ := os.ReadFile(p.run + "/forward.json"); !bytes.Contains(description, []byte("constant basis")) {
			p.t.Error("a two-step DeepONet's basis must be exported as numbers: a trained one magnifies rounding")
		}
	}
	if products := bytes.Count(text, []byte(`"stablehlo.dot_general"`)) + bytes.Count(text, []byte(`"stablehlo.convolution"`)); bytes.Count(text, []byte("precision HIGHEST")) != 2*products {
		p.t.Errorf("%T: not all of its %d products ask for full precision", e.Model, products)
	}
}

// add notes a call of the latest export, and gives the start of the names of its results.
func (p *pythonTrial) add(arguments, wanted string) string {
	name, words := fmt.Sprint(len(p.lines)), strings.Fields(arguments)
	at := 1
	if strings.HasPrefix(arguments, "--") {
		at = 0
	}
	p.lines, p.wanted = append(p.lines, slices.Concat([]string{p.run + "/predict.py"}, slices.Insert(words, at, name+"-got.npy"))), append(p.wanted, wanted)
	return name
}

func (p *pythonTrial) says(arguments, message string) { p.add(arguments, message) }

func (p *pythonTrial) agrees(calls ...string) {
	for _, arguments := range calls {
		name := p.add(arguments, "")
		if !strings.HasPrefix(arguments, "--") {
			arguments = "--inputs " + arguments
		}
		oplab(p.t, fmt.Sprintf("predict %s %s --out %s-want.npy", p.run, arguments, name))
	}
}

func (p *pythonTrial) finish() {
	interpreter, err := p.interpreter()
	p.must(err)
	lines, err := json.Marshal(p.lines)
	p.must(err)
	cmd := python.Command(p.t.Context(), interpreter, p.driver)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(lines), os.Stderr
	out, err := cmd.Output()
	p.must(err)
	var said []string
	p.must(json.Unmarshal(out, &said))
	for i, line := range p.lines {
		got, err := arrays.Read(p.t.Context(), fmt.Sprint(i, "-got.npy"), nil)
		switch wanted := p.wanted[i]; {
		case !strings.Contains(said[i], wanted) || wanted == "" && said[i] != "" || (err != nil) != strings.Contains(said[i], "Error:"):
			p.t.Errorf("%v said %q, want %q; its file: %v", line, said[i], wanted, err)
		case wanted == "":
			want, err := arrays.Read(p.t.Context(), fmt.Sprint(i, "-want.npy"), nil)
			p.must(err)
			p.compare(line, got, want)
		}
	}
}

// compare wants the same shape, type and NaNs, and every value within 1e-5 of the largest.
func (p *pythonTrial) compare(line []string, got, want arrays.Array) {
	if !slices.Equal(got.Shape, want.Shape) || got.DType() != want.DType() {
		p.t.Errorf("%v wrote %s %v, and oplab %s %v", line, got.DType(), got.Shape, want.DType(), want.Shape)
		return
	}
	gap, size, values := 0.0, 0.0, got.Complex128s()
	for i, w := range want.Complex128s() {
		if !cmplx.IsNaN(w) || !cmplx.IsNaN(values[i]) {
			gap, size = max(gap, cmplx.Abs(w-values[i])), max(size, cmplx.Abs(w))
		}
	}
	if p.t.Logf("%.1e for %v", gap/size, line); !(gap <= 1e-5*size) {
		p.t.Errorf("%v is %.1e from oplab's predictions, which reach %.1e", line, gap, size)
	}
}
