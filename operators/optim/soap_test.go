package optim_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// plainSOAP works on the flattened weight, with one rotation: the Kronecker product
// of the axes' bases. Its mean gradient and factors stay in the weight's own coordinates.
type plainSOAP struct {
	dims, rotated []int
	factors       []*mat.SymDense
	basis         *mat.Dense
	m, v          *mat.VecDense
}

func newPlainSOAP(dims, rotated []int, size int) *plainSOAP {
	p := &plainSOAP{dims: dims, rotated: rotated, basis: eye(size), m: mat.NewVecDense(size, nil), v: mat.NewVecDense(size, nil)}
	for _, n := range dims {
		p.factors = append(p.factors, mat.NewSymDense(n, nil))
	}
	return p
}

func eye(n int) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
}

func (p *plainSOAP) direction(g []float64, beta1, beta2, count float64) []float64 {
	stride := len(g)
	for axis, n := range p.dims {
		stride /= n
		factor := p.factors[axis]
		factor.ScaleSym(beta2, factor)
		for at := range g {
			for i, j := at/stride%n, 0; j <= i; j++ {
				factor.SetSym(i, j, factor.At(i, j)+(1-beta2)*g[at]*g[at+(j-i)*stride])
			}
		}
	}
	gradient := mat.NewVecDense(len(g), g)
	p.m.ScaleVec(beta1, p.m)
	p.m.AddScaledVec(p.m, 1-beta1, gradient)
	var turned, mean, direction mat.VecDense
	turned.MulVec(p.basis.T(), gradient)
	mean.MulVec(p.basis.T(), p.m)
	for i := range g {
		p.v.SetVec(i, beta2*p.v.AtVec(i)+(1-beta2)*turned.AtVec(i)*turned.AtVec(i))
		mean.SetVec(i, mean.AtVec(i)/(1-math.Pow(beta1, count))/math.Sqrt(p.v.AtVec(i)/(1-math.Pow(beta2, count))))
	}
	direction.MulVec(p.basis, &mean)
	return direction.RawVector().Data
}

func (p *plainSOAP) refresh() {
	basis := eye(1)
	for axis, n := range p.dims {
		vectors, product := eye(n), &mat.Dense{}
		if slices.Contains(p.rotated, axis) {
			var eigen mat.EigenSym
			eigen.Factorize(p.factors[axis], true)
			eigen.VectorsTo(vectors)
		}
		product.Kronecker(basis, vectors)
		basis = product
	}
	var covariance mat.Dense
	covariance.Product(basis.T(), p.basis, mat.NewDiagDense(p.v.Len(), p.v.RawVector().Data), p.basis.T(), basis)
	for i := range p.v.Len() {
		p.v.SetVec(i, covariance.At(i, i))
	}
	p.basis = basis
}

func TestSOAPFollowsItsFormula(t *testing.T) {
	for _, c := range []struct {
		dims, rotated []int
		scale         float64
	}{
		{[]int{3, 4}, []int{0, 1}, 1},
		{[]int{4, 3}, []int{0, 1}, 1e-7},
		{[]int{5}, nil, 1},
		{[]int{3, 7}, []int{0}, 1}, // a side above MaxSide
		{[]int{2, 4, 3, 2}, []int{1, 2}, 1},
		{[]int{3, 3, 3}, []int{1, 2}, 1},
	} {
		t.Run(fmt.Sprint(c.dims), func(t *testing.T) {
			soap := optim.SOAP{Every: 2, MaxSide: 6, Decay: 0.1}
			phase := fit.Phase{Optimizer: soap, Schedule: optim.OneCycle{Start: 0.5}, Rate: 0.01, Steps: 180}
			if c.scale == 1 && len(c.dims) == 2 {
				phase.Schedule = optim.Polynomial{}
			}
			points, _ := ripples(c.scale, c.dims...).path(t, phase)
			plain := newPlainSOAP(c.dims, c.rotated, len(points[0]))
			for step := range phase.Steps {
				// Each step starts from the float32 weights, so that rounding does not feed back.
				x, count := slices.Clone(points[step]), step+1
				rate, beta1 := pace(phase, step, 0.95)
				_, g := ripplesAt(x)
				for i, d := range plain.direction(g, beta1, 0.95, float64(count)) {
					x[i] -= rate * (d + 0.1*x[i])
				}
				checkStep(t, count, points[count], x, 3e-7+2e-3*rate)
				if count <= 40 && count%2 == 0 || count <= 160 && count%4 == 0 || count%8 == 0 {
					plain.refresh()
				}
			}
		})
	}
}

// valley is ‖AXB‖², where A and B have singular values from 1 to 0.03 along directions that are not the axes.
func valley(n int) objective {
	return objective{dims: []int{n, n}, start: blocks.Normal(1), loss: func(s *blocks.Scope, x *graph.Node) *graph.Node {
		a := make([]float64, n*n)
		for at := range a {
			k, j := float64(at/n), float64(at%n)
			a[at] = math.Pow(0.03, k/float64(n-1)) * math.Cos(math.Pi*k*(j+0.5)/float64(n))
		}
		side := s.Constant(a, n, n)
		return graph.ReduceAllSum(graph.Square(graph.Einsum("ik,jk->ij", graph.MatMul(side, graph.Reshape(x, n, n)), side)))
	}}
}

func TestSOAPBeatsAdamInARotatedValley(t *testing.T) {
	final := func(o optim.Optimizer) float64 {
		_, losses := valley(6).path(t, fit.Phase{Optimizer: o, Rate: 0.05, Steps: 500})
		return losses[len(losses)-1]
	}
	if soap, adam := final(optim.SOAP{}), final(optim.Adam{}); !(soap < adam/100) {
		t.Errorf("SOAP ends at %g, and Adam at %g", soap, adam)
	}
}

func TestSOAPRefreshDoesNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var ends [][]float64
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		points, _ := ripples(1, 130, 140).path(t, fit.Phase{Optimizer: optim.SOAP{Every: 2}, Steps: 5})
		ends = append(ends, points[5])
	}
	if !slices.Equal(ends[0], ends[1]) {
		t.Error("the weights differ between 1 and 4 threads")
	}
}

func TestAZeroGradientMovesNothing(t *testing.T) {
	for _, o := range []optim.Optimizer{optim.Adam{}, optim.Lion{}, optim.SOAP{Every: 1}, optim.LBFGS{}} {
		if points, _ := ripples(0, 3, 4).path(t, fit.Phase{Optimizer: o, Steps: 4}); !slices.Equal(points[0], points[4]) {
			t.Errorf("%T went from %v to %v", o, points[0], points[4])
		}
	}
}
