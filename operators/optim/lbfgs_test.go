package optim_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// inverseHessian applies the BFGS update H ← VᵀHV + ρssᵀ, V = I − ρysᵀ, to a dense matrix.
func inverseHessian(n int, pairs [][2]*mat.VecDense) *mat.Dense {
	h := eye(n)
	if last := len(pairs) - 1; last >= 0 {
		h.Scale(mat.Dot(pairs[last][0], pairs[last][1])/mat.Dot(pairs[last][1], pairs[last][1]), h)
	}
	for _, pair := range pairs {
		s, y := pair[0], pair[1]
		var v, next mat.Dense
		v.RankOne(eye(n), -1/mat.Dot(s, y), y, s)
		next.Product(v.T(), h, &v)
		h.RankOne(&next, 1/mat.Dot(s, y), s, s)
	}
	return h
}

// wolfe is the textbook search, a loop that brackets and one that zooms. It returns with line at the accepted step.
func wolfe(line func(t float64) (f, slope float64), f0, slope0, t float64) {
	type point struct{ t, f, slope float64 }
	low := point{0, f0, slope0}
	var high point
	for ; ; t *= 4 {
		f, slope := line(t)
		if high = (point{t, f, slope}); f > f0+1e-4*t*slope0 || f > low.f {
			break
		} else if math.Abs(slope) <= -0.9*slope0 {
			return
		} else if slope >= 0 {
			low, high = high, low
			break
		}
		low = high
	}
	for {
		// The cubic is low.f + bu + cu² + du³, with u from 0 at low to 1 at high.
		width := high.t - low.t
		b := low.slope * width
		d := b + high.slope*width - 2*(high.f-low.f)
		c := high.f - low.f - b - d
		t = low.t + width*min(max(-b/(c+math.Sqrt(c*c-3*b*d)), 0.1), 0.9)
		f, slope := line(t)
		if f > f0+1e-4*t*slope0 || f > low.f {
			high = point{t, f, slope}
			continue
		} else if math.Abs(slope) <= -0.9*slope0 {
			return
		} else if slope*width >= 0 {
			high = low
		}
		low = point{t, f, slope}
	}
}

// plainLBFGS lists the points that L-BFGS evaluates on ripples, and counts its line searches.
func plainLBFGS(x []float64, scale float64, history, evaluations int) (points [][]float64, searches int) {
	n := len(x)
	evaluate := func(x []float64) (float64, *mat.VecDense) {
		points = append(points, x)
		f, g := ripplesAt(x)
		floats.Scale(scale, g)
		return scale * f, mat.NewVecDense(n, g)
	}
	var pairs [][2]*mat.VecDense
	for f, g := evaluate(x); len(points) < evaluations; searches++ {
		var direction, s, y mat.VecDense
		direction.MulVec(inverseHessian(n, pairs), g)
		direction.ScaleVec(-1, &direction)
		origin, before, first := x, g, 1.0
		if len(pairs) == 0 {
			first = min(1, 1/g.Norm(1))
		}
		wolfe(func(t float64) (float64, float64) {
			x = floats.AddScaledTo(make([]float64, n), origin, t, direction.RawVector().Data)
			f, g = evaluate(x)
			return f, mat.Dot(g, &direction)
		}, f, mat.Dot(g, &direction), first)
		s.SubVec(mat.NewVecDense(n, x), mat.NewVecDense(n, origin))
		y.SubVec(g, before)
		pairs = append(pairs, [2]*mat.VecDense{&s, &y})
		pairs = pairs[max(len(pairs)-history, 0):]
	}
	return points, searches
}

func TestLBFGSFollowsTheTextbook(t *testing.T) {
	const steps = 16
	for history, scale := range map[int]float64{3: 1, 20: 1e-3} {
		points, _ := ripples(scale, 4, 5).path(t, fit.Phase{Optimizer: optim.LBFGS{History: history}, Steps: steps})
		want, searches := plainLBFGS(points[0], scale, history, steps)
		if searches >= steps-1 || searches < 6 {
			t.Errorf("%d searches in %d steps test too little", searches, steps)
		}
		for step := range steps {
			checkStep(t, step, points[step], want[step], 2e-4)
		}
	}
}

var rosenbrock = objective{dims: []int{2}, start: at(-1.2, 1), loss: func(_ *blocks.Scope, x *graph.Node) *graph.Node {
	xy := graph.Split(x, 0, 2)
	return graph.Add(graph.Square(graph.OneMinus(xy[0])), graph.MulScalar(graph.Square(graph.Sub(xy[1], graph.Square(xy[0]))), 100))
}}

func TestLBFGSSolvesRosenbrockAndStaysThere(t *testing.T) {
	points, losses := rosenbrock.path(t, fit.Phase{Optimizer: optim.LBFGS{}, Steps: 200})
	if best := floats.Min(losses[:70]); best > 1e-9 || !floats.EqualApprox(points[200], []float64{1, 1}, 1e-5) {
		t.Errorf("the loss is %g after 70 evaluations, and the end is %v", best, points[200])
	}
}

func TestLBFGSEndsOnItsBestPoint(t *testing.T) {
	worseTrials := 0
	for steps := 1; steps <= 12; steps++ {
		points, losses := rosenbrock.path(t, fit.Phase{Optimizer: optim.LBFGS{}, Steps: steps})
		best := floats.MinIdx(losses)
		if !slices.Equal(points[steps], points[best]) {
			t.Errorf("%d steps end on %v, but the best point was %v", steps, points[steps], points[best])
		}
		worseTrials += min(steps-1-best, 1)
	}
	if worseTrials == 0 {
		t.Error("no phase stopped on a bad trial")
	}
}

// barrier is 100x − log x: least at 0.01, and not a number below 0.
func barrier(start float64) objective {
	return objective{dims: []int{1}, start: at(start), loss: func(_ *blocks.Scope, x *graph.Node) *graph.Node {
		return graph.Sub(graph.MulScalar(x, 100), graph.Log(x))
	}}
}

func TestLBFGSSurvivesTrialsThatAreNotFinite(t *testing.T) {
	points, losses := barrier(0.5).path(t, fit.Phase{Optimizer: optim.LBFGS{}, Steps: 80})
	if !floats.HasNaN(losses) || math.Abs(points[80][0]-0.01) > 1e-5 {
		t.Errorf("it ends at %v after the losses %.4g", points[80], losses)
	}
	_, trainer := barrier(-1).trainer(t, fit.Phase{Optimizer: optim.LBFGS{}, Steps: 5})
	if _, err := trainer.Step(t.Context()); err == nil || !strings.Contains(err.Error(), "NaN") {
		t.Errorf("a start that is not finite gave %v", err)
	}
}
