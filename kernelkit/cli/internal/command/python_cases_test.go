package command

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

func TestPythonPredictsAsOplabDoes(t *testing.T) {
	p := newPythonTrial(t)
	for _, add := range []func(*pythonTrial){everyModel, layouts, atPoints, trajectories, ownModel} {
		add(p)
	}
	p.finish()
}

var tinyFNO = operators.FNO{Width: 4, Modes: 3, Blocks: 1, LinearProjection: true}

// noise writes values between 1 and 2, with NaN wherever hole says so.
func noise(t *testing.T, name string, hole func(at int) bool, shape ...int) {
	random, values := rand.New(rand.NewPCG(uint64(len(name)), uint64(name[0]))), make([]float64, samples.Size(shape))
	for i := range values {
		if values[i] = 1 + random.Float64(); hole != nil && hole(i) {
			values[i] = math.NaN()
		}
	}
	save(t, name, values, shape...)
}

func everyModel(p *pythonTrial) {
	noise(p.t, "f.npy", nil, 37, 17)
	noise(p.t, "u.npy", nil, 37, 17)
	noise(p.t, "a.npy", nil, 37)
	tiny := map[string]operators.Model{
		"fno":       tinyFNO,
		"sfno":      operators.SFNO{Width: 4, Modes: 3, Blocks: 1},
		"sfno-eps1": operators.SFNOEps1{Width: 4, Modes: 3, Blocks: 1},
		"sfno-eps2": operators.SFNOEps2{Blocks: []int{1, 1}, Widths: []int{4, 6}, Modes: []int{3, 3}},
		"ditto":     operators.DiTTO{Width: 8, Levels: []int{1}},
		"unet":      operators.UNet{Width: 4, Depth: 1},

		"transformer": operators.Transformer{Width: 16, Layers: 1},
		"transolver":  operators.Transolver{Width: 8, Layers: 1},
	}
	for _, name := range experiment.Models() {
		if model := tiny[name]; name != "scattering" {
			if model == nil {
				model = spec.Model(name)
			}
			p.export(p.files(experiment.Files{Inputs: []string{"f.npy"}, Params: []string{"a.npy"}, Targets: []string{"u.npy"}}, model), "")
			p.agrees("f.npy --params a.npy")
		}
	}
	p.says("f.npy", "Error: the run was trained with params")

	e := experiment.Named("helmholtz-7-complex", experiment.Smoke).WithModel("scattering")
	data, err := lab.Data(p.t.Context(), e)
	p.must(err)
	speeds := data.Test.Head(3).Inputs
	save(p.t, "c.npy", speeds.Floats(), speeds.Shape...)
	p.export(e, "")
	p.agrees("c.npy")
	p.export(e.With("Model.Iterations", 1).With("Model.Tolerance", 1e-6), "")
	p.says("c.npy", "Error: a solve did not converge")
}

func layouts(p *pythonTrial) {
	noise(p.t, "one.npy", nil, 17)
	noise(p.t, "column.npy", nil, 17, 1)
	noise(p.t, "fine.npy", nil, 2, 33)
	noise(p.t, "other.npy", nil, 2, 20)
	noise(p.t, "a1.npy", nil, 1)
	noise(p.t, "holes.npy", func(at int) bool { return at%7 == 3 }, 37, 17)
	save(p.t, "huge.npy", times(1e4, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2, 1}), 17)
	p.export(p.files(experiment.Files{Inputs: []string{"f.npy"}, Targets: []string{"u.npy"}}, tinyFNO), "--inputs fine.npy")
	p.agrees("one.npy", "column.npy", "fine.npy")
	p.says("other.npy", "--python --inputs FILE")
	p.says("holes.npy", "must be finite")
	p.says("f.npy --rollout 2", "trajectories")
	p.says("f.npy --params a.npy", "Error: this export takes")
	p.says("nowhere.npy", "nowhere.npy")
	p.says("huge.npy", "Warning: the inputs lie far outside")

	p.export(p.files(experiment.Files{Inputs: []string{"holes.npy"}, Targets: []string{"u.npy"}, Mask: "nan"}, tinyFNO), "")
	p.agrees("holes.npy")

	for name, shape := range map[string][]int{"z.npy": {12, 2, 6, 5}, "z1.npy": {2, 6, 5}, "w.npy": {7, 4, 12}} {
		values := make([]complex128, samples.Size(shape))
		for i := range values {
			values[i] = complex(math.Sin(float64(i)), math.Cos(float64(i*i)))
		}
		p.must(arrays.Write(name, arrays.New(values, shape...)))
	}
	p.export(p.files(experiment.Files{Inputs: []string{"z.npy"}, Targets: []string{"w.npy"}, InputLayout: "ncxy", TargetLayout: "yxn"}, tinyFNO), "")
	p.agrees("z.npy", "z1.npy")

	// A built-in problem has a mesh, and no files.
	e := experiment.Named("smooth-3", experiment.Smoke)
	e.Model = tinyFNO
	data, err := lab.Data(p.t.Context(), e)
	p.must(err)
	test := data.Test.Head(1)
	save(p.t, "forcing.npy", test.Inputs.Floats(), test.Grid()...)
	save(p.t, "orders.npy", test.Params.Floats(), len(test.Params.Values))
	p.export(e, "")
	p.agrees("forcing.npy --params orders.npy")

	p.export(p.files(experiment.Files{Params: []string{"a.npy"}, Targets: []string{"u.npy"}}, operators.DeepONet{Width: 8, Basis: 4}), "")
	p.agrees("--params a.npy", "--params a1.npy")
}

func atPoints(p *pythonTrial) {
	model := operators.Transolver{Width: 8, Layers: 1}
	noise(p.t, "xy.npy", nil, 17, 2)
	noise(p.t, "moved.npy", nil, 17, 2)
	noise(p.t, "probes.npy", nil, 5, 2)
	noise(p.t, "u5.npy", nil, 37, 5)
	p.export(p.files(experiment.Files{Inputs: []string{"f.npy"}, Targets: []string{"u5.npy"}, Points: []string{"xy.npy"}, TargetPoints: []string{"probes.npy"}}, model), "")
	p.agrees("f.npy", "one.npy --points moved.npy")
	p.says("f.npy --target-points xy.npy", "Error: this export takes")

	noise(p.t, "own.npy", func(at int) bool { return at/34%2 == 1 && at%34 >= 28 }, 37, 17, 2)
	noise(p.t, "f5.npy", nil, 2, 5)
	p.export(p.files(experiment.Files{Inputs: []string{"f.npy"}, Targets: []string{"u.npy"}, Points: []string{"own.npy"}}, model), "")
	p.agrees("f.npy --points own.npy", "f5.npy --points probes.npy")
	p.says("f.npy", "its own points")

	save(p.t, "between.npy", []float64{0.1, 0.55, 0.9}, 3)
	p.export(p.files(experiment.Files{Inputs: []string{"f.npy"}, Targets: []string{"u.npy"}}, tinyFNO).WithSeed(1), "--inputs f.npy --target-points between.npy")
	p.agrees("f.npy --target-points between.npy")

	p.export(p.files(experiment.Files{Params: []string{"a.npy"}, Targets: []string{"u.npy"}, Points: []string{"xy.npy"}}, model), "")
	p.agrees("--params a.npy --points moved.npy")
}

func trajectories(p *pythonTrial) {
	noise(p.t, "flow.npy", func(at int) bool { return at%18 == 4 }, 12, 4, 9, 2)
	p.export(p.files(experiment.Files{Trajectories: []string{"flow.npy"}, InputLayout: "ntxc", Mask: "nan"}, tinyFNO).With("History", 2), "")
	p.agrees("flow.npy --rollout 3")

	noise(p.t, "line.npy", nil, 12, 4, 17)
	p.export(p.files(experiment.Files{Trajectories: []string{"line.npy"}}, tinyFNO), "")
	p.agrees("f.npy", "one.npy --rollout 2")
}

// Gain is a model as a user writes one.
type Gain struct {
	Width int `default:"3"`
}

func (Gain) Revision() int { return 1 }

func (Gain) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return in.TargetScale.Decode(blocks.Linear(s, graph.Tanh(in.Standard().Channels()), in.Outputs))
}

// ownModel goes the way of a cell, on data in which each sample has its own mesh.
func ownModel(p *pythonTrial) {
	ctx := p.t.Context()
	set := dataset.Set{Inputs: dataset.NewArray([]float64{1, 2, 3, 2, 0, 5}, 2, 3, 1), Axes: []dataset.Array{dataset.NewArray([]float64{0, 1, 2, 0, 0.5, 3}, 2, 3)}}
	set.Targets = set.Inputs
	e := experiment.FromData(dataset.Data{Train: set, Validation: set, Test: set})
	e.Model = Gain{}
	id := p.pretend(e)
	refused(p.t, "runs export "+id+" mine --python", "ExportPython")
	lab.Register(Gain{})
	run, err := lab.Open(id)
	p.must(err)
	p.run = "mine"
	p.must(run.ExportPython(ctx, p.run))
	want, err := run.Predict(ctx, set)
	p.must(err)
	save(p.t, "in.npy", set.Inputs.Floats(), 2, 3)
	save(p.t, "mesh.npy", set.Axes[0].Floats(), 2, 3)
	p.must(arrays.Write(p.add("in.npy --axes mesh.npy", "")+"-want.npy", arrays.New(want.Values, 2, 3)))

	manifest, err := os.ReadFile("mine/manifest.json")
	if _, spelt, _ := strings.Cut(string(manifest), `"all_settings"`); err != nil || !strings.Contains(spelt, `"Model.Width": 3`) || !strings.Contains(spelt, `"Recipe.0.Pieces": 1`) {
		p.t.Errorf("the manifest lacks defaults: %v\n%s", err, manifest)
	}
	for _, line := range []string{"runs rm " + id, "runs import mine", "runs export " + id + " again", "runs rm " + id, "runs import again"} {
		oplab(p.t, line)
	}
	refused(p.t, "runs export "+id+" mine --python", "exists already")
	refused(p.t, "runs export "+id+" new --inputs in.npy", "add --python")
}
