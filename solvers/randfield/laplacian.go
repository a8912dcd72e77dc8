package randfield

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// InverseLaplacian returns the first modes, largest variance first, of the field
// with covariance operator (−Δ)^(−α) and zero boundary values. The grid has the
// given shape and spans the unit interval or square, edges included. On the square,
//
//	φ = 2·sin(jπx)·sin(kπy),   γ = (π²(j² + k²))^(−α),   j, k ≥ 1.
//
// As modes are added, the total variance converges only if α is more than half
// the number of axes. On the interval, α = 1 is the Brownian bridge.
func InverseLaplacian(alpha float64, modes int, shape ...int) (Expansion, error) {
	if err := cmp.Or(checkFinite("alpha", alpha), checkShape(shape)); err != nil {
		return Expansion{}, err
	}
	if alpha < 0 {
		return Expansion{}, fmt.Errorf("alpha is %v; it must be at least 0", alpha)
	}
	// A wave has a number of half periods along each axis; 0 marks a missing axis.
	type wave struct{ down, across int }
	rows, columns := 1, shape[len(shape)-1]
	var waves []wave
	for k := 1; k <= min(modes, columns-2); k++ {
		if len(shape) == 1 {
			waves = append(waves, wave{0, k})
			continue
		}
		rows = shape[0]
		for j := 1; j <= min(modes, rows-2); j++ {
			waves = append(waves, wave{j, k})
		}
	}
	if modes < 1 || modes > len(waves) {
		return Expansion{}, fmt.Errorf("%d modes were asked for; there must be at least 1, and no more than the interior points of the shape %v", modes, shape)
	}
	squared := func(w wave) int { return w.down*w.down + w.across*w.across }
	slices.SortStableFunc(waves, func(a, b wave) int { return squared(a) - squared(b) })

	var e Expansion
	for _, w := range waves[:modes] {
		mode, across := make([]float64, 0, rows*columns), sineMode(w.across, columns)
		for _, down := range sineMode(w.down, rows) {
			for _, v := range across {
				mode = append(mode, down*v)
			}
		}
		e.Variances = append(e.Variances, math.Pow(math.Pi*math.Pi*float64(squared(w)), -alpha))
		e.Modes = append(e.Modes, mode)
	}
	return e, nil
}

// sineMode returns √2·sin(kπx) at n points from 0 to 1, or just 1 when k = 0.
func sineMode(k, n int) []float64 {
	if k == 0 {
		return []float64{1}
	}
	mode := make([]float64, n)
	for i := 1; i < n-1; i++ {
		mode[i] = math.Sqrt2 * math.Sin(math.Pi*float64(k*i)/float64(n-1))
	}
	return mode
}
