package analysis

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Kernel is a linear map from forcings to solutions, δu(t) = ∫ k(t, s)·δf(s) ds,
// known only along some directions. Its norms are those of L2 in both t and s.
type Kernel struct {
	Directions *Directions
	// Responses is δu for each direction as δf, [node, direction].
	Responses *mat.Dense
}

// Project keeps what a Jacobian [node of u, node of f] does along the directions.
func (d *Directions) Project(jacobian mat.Matrix) (Kernel, error) {
	if rows, cols := jacobian.Dims(); rows != len(d.Times) || cols != rows {
		return Kernel{}, fmt.Errorf("the Jacobian is %d×%d, but the directions have %d nodes", rows, cols, len(d.Times))
	}
	k := Kernel{d, &mat.Dense{}}
	k.Responses.Mul(jacobian, d.Basis)
	return k, nil
}

// Values is k(t, s) at the nodes, [t, s]. The projection smears it: even a causal
// kernel ripples across s = t, and loses its mean over s if the forcings' mean was fixed.
func (k Kernel) Values() *mat.Dense {
	var values mat.Dense
	values.Mul(k.Responses, k.Directions.Basis.T())
	return &values
}

// inner is the inner product of two tables of responses.
func (d *Directions) inner(a, b *mat.Dense) (sum float64) {
	for i, weight := range d.weights {
		sum += weight * floats.Dot(a.RawRowView(i), b.RawRowView(i))
	}
	return sum
}

// Distance is ‖k − exact‖/‖exact‖, for two kernels on the same directions.
func (k Kernel) Distance(exact Kernel) float64 {
	var difference mat.Dense
	difference.Sub(k.Responses, exact.Responses)
	return math.Sqrt(k.Directions.inner(&difference, &difference) / k.Directions.inner(exact.Responses, exact.Responses))
}

// Leak is the share of the kernel's norm that answers, at each t, those changes of
// the forcing that lie after t. They are the combinations of the directions with
// 99.99% of their squared norm there, so a causal kernel's leak stays near 0.01 or below,
// however much the projection smears it. It is NaN for a kernel that is zero.
func (k Kernel) Leak() float64 {
	d, leaked := k.Directions, 0.0
	for i, future := range d.future {
		if future != nil {
			var response mat.VecDense
			response.MulVec(future.T(), k.Responses.RowView(i))
			leaked += d.weights[i] * mat.Dot(&response, &response)
		}
	}
	return math.Sqrt(leaked / d.inner(k.Responses, k.Responses))
}

// Exponent is the p between −1 and 1 whose causal power law c·(t − s)^p, under
// the same projection, lies nearest to the kernel. It is α − 1 for D^α u = f;
// a decay term or tempering lowers it. It is NaN for a kernel that is zero.
func (k Kernel) Exponent() float64 {
	d := k.Directions
	if d.inner(k.Responses, k.Responses) == 0 {
		return math.NaN()
	}
	// The best c leaves a squared distance of ‖k‖² − fit(p).
	fit := func(p float64) float64 {
		law := d.powerLaw(p)
		return math.Pow(d.inner(k.Responses, law), 2) / d.inner(law, law)
	}
	const cells, tolerance = 8, 1e-4
	scan := make([]float64, cells)
	for i := range scan {
		scan[i] = fit(-1 + (2*float64(i)+1)/cells)
	}
	best := -1 + (2*float64(floats.MaxIdx(scan))+1)/cells
	return goldenSection(fit, max(best-2.0/cells, -1), min(best+2.0/cells, 1), tolerance)
}

// powerLaw is the responses of the kernel (t − s)^p/Γ(p + 1), exact for directions that are linear between nodes.
func (d *Directions) powerLaw(p float64) *mat.Dense {
	t := d.Times
	weights := mat.NewDense(len(t), len(t), nil)
	level, ramp := 1/math.Gamma(p+2), 1/math.Gamma(p+3)
	for i := 1; i < len(t); i++ {
		row, upper := weights.RawRowView(i), math.Pow(t[i]-t[0], p+2)
		row[0] = level * math.Pow(t[i]-t[0], p+1)
		for j := range i { // the slope on step j, integrated twice
			lower := math.Pow(t[i]-t[j+1], p+2)
			slope := ramp * (upper - lower) / (t[j+1] - t[j])
			row[j], row[j+1], upper = row[j]-slope, row[j+1]+slope, lower
		}
	}
	var responses mat.Dense
	responses.Mul(weights, d.Basis)
	return &responses
}

// goldenSection finds the peak of a function that has only one in [low, high].
func goldenSection(f func(float64) float64, low, high, tolerance float64) float64 {
	const share = math.Phi - 1
	a, b := high-share*(high-low), low+share*(high-low)
	for fa, fb := f(a), f(b); high-low > tolerance; {
		if fa > fb {
			high, b, fb = b, a, fa
			a = high - share*(high-low)
			fa = f(a)
		} else {
			low, a, fa = a, b, fb
			b = low + share*(high-low)
			fb = f(b)
		}
	}
	return (low + high) / 2
}
