package operators_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// twinCase is what a PyTorch twin computed in float64. To regenerate the cases:
//
//	go test ./kernelkit/cli/internal/bench -run TwinCases -twins
type twinCase struct {
	Settings struct {
		Grid                     []int
		Batch, Channels, Outputs int
	}
	Loss    float64
	Outputs []float64
	Weights map[string]twinWeight
}

// twinWeight is Centre + Spread·noise. Its gradient is known by its norm, by evenly
// spaced entries, and by its products with further noise. A fixed weight has none.
type twinWeight struct {
	Shape             []int
	Centre, Spread    float64
	Norm              float64
	Entries, Products []float64
}

const twinTolerance = 1e-4

// twinNoise is uniform on [−1, 1): SplitMix64 seeded by the name, as in the twins.
func twinNoise(name string, dims ...int) []float64 {
	values := make([]float64, shapes.Shape{Dimensions: dims}.Size())
	state := uint64(crc32.ChecksumIEEE([]byte(name)))
	for i := range values {
		state += 0x9e3779b97f4a7c15
		z := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		values[i] = float64((z^z>>31)>>40)/(1<<23) - 1
	}
	return values
}

func (w twinWeight) values(name string) []float64 {
	values := twinNoise(name, w.Shape...)
	floats.Scale(w.Spread, values)
	floats.AddConst(w.Centre, values)
	return values
}

// input is noise on the mesh t = x².
func (c twinCase) input(s *blocks.Scope) (in blocks.Input, target *graph.Node) {
	field := func(name string, channels int) *graph.Node {
		dims := slices.Concat([]int{c.Settings.Batch}, c.Settings.Grid, []int{channels})
		return s.Constant(twinNoise(name, dims...), dims...)
	}
	in = blocks.Input{Field: field("inputs", c.Settings.Channels), Outputs: c.Settings.Outputs, TrainedGrid: c.Settings.Grid}
	for _, n := range c.Settings.Grid {
		x := floats.Span(make([]float64, n), 0, 1)
		floats.Mul(x, x)
		in.Axes = append(in.Axes, s.Constant(x, 1, n))
	}
	if _, standardised := c.Weights["features/mean"]; standardised {
		scale := func(name string, first, count int) blocks.Scale {
			part := func(name string) *graph.Node {
				return s.Constant(c.Weights[name].values(name)[first:first+count], count)
			}
			return blocks.Scale{Mean: part(name + "/mean"), Spread: part(name + "/spread")}
		}
		n := c.Settings.Channels
		in.FieldScale, in.AxisScale, in.LogStepScale = scale("features", 0, n), scale("features", n, 1), scale("features", n+1, 1)
		in.TargetScale = scale("target", 0, in.Outputs)
	}
	return in, field("targets", in.Outputs)
}

// run returns the model's "outputs" and "loss", and each trained weight's gradient by name.
func (c twinCase) run(t *testing.T, model operators.Model) map[string][]float64 {
	program, err := trace.Compile(xlatest.Backend(t), func(p *trace.Program) {
		pass := trace.NewPass(p)
		in, target := c.input(blocks.Root(pass))
		outputs := model.Forward(blocks.Root(pass), in)
		norms := func(x *graph.Node) *graph.Node {
			return graph.Sqrt(graph.ReduceSum(graph.Square(graph.Reshape(x, in.Batch(), -1)), 1))
		}
		loss := graph.ReduceAllMean(graph.Div(norms(graph.Sub(outputs, target)), norms(target)))
		p.Output("outputs", outputs)
		p.Output("loss", loss)
		names, weights := pass.Trained()
		for i, gradient := range graph.Gradient(loss, weights...) {
			p.Output(names[i], gradient)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer program.Free()
	weights := trace.Tensors{}
	defer weights.Free()
	for name, w := range c.Weights {
		var single []float32
		for _, value := range w.values(name) {
			single = append(single, float32(value))
		}
		weights[trace.WeightPrefix+name] = tensors.FromFlatDataAndDimensions(single, w.Shape...)
	}
	results, err := program.Run(weights)
	if err != nil {
		t.Fatal(err)
	}
	defer results.Free()
	doubles := map[string][]float64{}
	for name, result := range results {
		for _, value := range tensors.MustCopyFlatData[float32](result) {
			doubles[name] = append(doubles[name], float64(value))
		}
	}
	return doubles
}

// distance estimates ‖gradient − the twin's‖ / ‖the twin's‖ from what the case keeps.
func (w twinWeight) distance(name string, gradient []float64) float64 {
	largest := math.Abs(floats.Norm(gradient, 2) - w.Norm)
	var squares float64
	for i, product := range w.Products {
		// The noise has variance 1/3, so 3·(error·noise)² has the mean ‖error‖².
		miss := floats.Dot(gradient, twinNoise(fmt.Sprint(name, "#", i), len(gradient))) - product
		squares += 3 * miss * miss / float64(len(w.Products))
		largest = max(largest, math.Abs(gradient[i*(len(gradient)-1)/(len(w.Entries)-1)]-w.Entries[i]))
	}
	return max(largest, math.Sqrt(squares)) / w.Norm
}

func TestOutputsAndGradientsAgreeWithThePyTorchTwins(t *testing.T) {
	for name, model := range map[string]operators.Model{
		"transformer":       operators.ThesisTransformer(),
		"small-transformer": operators.Transformer{},
		"fno":               operators.FNO{},
		"fno-1d":            operators.FNO{},
		"sfno":              operators.SFNO{},
		"sfno-eps1":         operators.SFNOEps1{},
		"sfno-eps2":         operators.SFNOEps2{},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join("testdata", "twins", name+".json"))
			if err != nil {
				t.Fatal(err)
			}
			var twin twinCase
			if err := json.Unmarshal(text, &twin); err != nil {
				t.Fatal(err)
			}
			got := twin.run(t, model)
			outputs := floats.Distance(got["outputs"], twin.Outputs, 2) / floats.Norm(twin.Outputs, 2)
			if loss := got["loss"][0]; !(outputs < twinTolerance && math.Abs(loss/twin.Loss-1) < twinTolerance) {
				t.Errorf("outputs differ by %.1e; the loss is %g, and the twin's %g", outputs, loss, twin.Loss)
			}
			var worst float64
			for name, w := range twin.Weights {
				gradient, trained := got[name]
				if trained != (w.Products != nil) {
					t.Fatalf("%s is trained on one side only", name)
				}
				if !trained {
					continue
				}
				distance := w.distance(name, gradient)
				if worst = max(worst, distance); !(distance < twinTolerance) {
					t.Errorf("the gradient of %s differs by %.1e", name, distance)
				}
			}
			t.Logf("outputs differ by %.1e, gradients by at most %.1e", outputs, worst)
		})
	}
}
