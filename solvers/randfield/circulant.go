package randfield

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	// maxEmbedding limits the points of the periodic grid.
	maxEmbedding = 1 << 26
	// maxEnlarged limits how far a small grid is enlarged before giving up.
	maxEnlarged = 1 << 24
	// covarianceTolerance is the share of the variance that may be lost to
	// negative eigenvalues. It bounds the error of every covariance.
	covarianceTolerance = 1e-7
)

// A stationary field's covariance depends only on the offset of two grid
// points, and not on its signs.
type stationary struct {
	shape      [2]int
	covariance func(rows, columns int) float64
}

// A circulant is a stationary field mirrored onto a larger periodic grid, where
// the Fourier transform diagonalises its covariance (Dietrich and Newsam, 1997).
type circulant struct {
	shape, period [2]int
	// amplitudes is [column frequency][row frequency], each up to half its period.
	amplitudes [][]float64
	workspaces sync.Pool
}

// embed enlarges the periodic grid until its covariance is positive semidefinite.
func embed(g stationary) (*circulant, error) {
	c := &circulant{shape: g.shape, period: [2]int{1, fastPeriod(g.shape[1])}}
	if g.shape[0] > 1 {
		c.period[0] = fastPeriod(g.shape[0])
	}
	limit := min(maxEmbedding, max(maxEnlarged, 16*c.period[0]*c.period[1]))
	for !c.diagonalise(g) {
		// Lengthen each axis across which much correlation remains.
		down, across := g.covariance(c.period[0]/2, 0), g.covariance(0, c.period[1]/2)
		if c.period[0] == 1 {
			down = -1
		}
		if down >= across/2 {
			c.period[0] = fastPeriod(c.period[0]*3/4 + 2)
		}
		if across >= down/2 {
			c.period[1] = fastPeriod(c.period[1]*3/4 + 2)
		}
		if c.period[0]*c.period[1] > limit {
			return nil, fmt.Errorf("the correlation is too long for this grid: its embedding needs over %d points; shorten Length, use fewer points, or sample from Expand", limit)
		}
	}
	return c, nil
}

// fastPeriod returns the least even number from 2(n − 1) with no prime factor above 5.
func fastPeriod(n int) int {
	for half := max(1, n-1); ; half++ {
		rest := half
		for _, prime := range []int{2, 3, 5} {
			for rest%prime == 0 {
				rest /= prime
			}
		}
		if rest == 1 {
			return 2 * half
		}
	}
}

// diagonalise sets the amplitudes, and reports whether the eigenvalues allow it.
func (c *circulant) diagonalise(g stationary) bool {
	rows, columns := c.period[0]/2+1, c.period[1]/2+1
	c.amplitudes = make([][]float64, columns)
	for j := range c.amplitudes {
		c.amplitudes[j] = make([]float64, rows)
	}
	// The Fourier transform of a mirrored sequence is the cosine transform of its half.
	row, across := make([]float64, columns), fourier.NewDCT(columns)
	for i := range rows {
		for j := range row {
			row[j] = g.covariance(i, j)
		}
		for j, v := range across.Transform(row, row) {
			c.amplitudes[j][i] = v
		}
	}
	if rows > 1 {
		down := fourier.NewDCT(rows)
		for _, column := range c.amplitudes {
			down.Transform(column, column)
		}
	}
	// copies is how often a frequency of the half spectrum occurs in the whole.
	copies := func(k, n int) float64 {
		if k == 0 || k == n-1 {
			return 1
		}
		return 2
	}
	negative := 0.0
	for j, column := range c.amplitudes {
		for i, eigenvalue := range column {
			variance := eigenvalue / float64(c.period[0]*c.period[1])
			negative += copies(i, rows) * copies(j, columns) * max(0, -variance)
			column[i] = math.Sqrt(max(0, variance) / copies(j, columns))
		}
	}
	return negative <= covarianceTolerance*g.covariance(0, 0)
}

// A workspace holds the transforms and buffers of one draw.
type workspace struct {
	down         *fourier.CmplxFFT
	across       *fourier.FFT
	column, half []complex128
	row          []float64
}

// draw colours complex white noise on half of the spectrum, and transforms back
// only the rows that lie in the grid.
func (c *circulant) draw(rng *rand.Rand) []float64 {
	rows, columns, frequencies := c.shape[0], c.shape[1], len(c.amplitudes)
	w, ok := c.workspaces.Get().(*workspace)
	if !ok {
		w = &workspace{
			down: fourier.NewCmplxFFT(c.period[0]), across: fourier.NewFFT(c.period[1]),
			column: make([]complex128, c.period[0]), half: make([]complex128, rows*frequencies), row: make([]float64, c.period[1]),
		}
	}
	defer c.workspaces.Put(w)
	for j, amplitudes := range c.amplitudes {
		for i := range w.column {
			a := amplitudes[min(i, c.period[0]-i)]
			w.column[i] = complex(a*rng.NormFloat64(), a*rng.NormFloat64())
		}
		for i, v := range w.down.Sequence(w.column, w.column)[:rows] {
			w.half[i*frequencies+j] = v
		}
	}
	field := make([]float64, 0, rows*columns)
	for i := range rows {
		field = append(field, w.across.Sequence(w.row, w.half[i*frequencies:][:frequencies])[:columns]...)
	}
	return field
}
