package frontal

import (
	"context"

	"github.com/oplab/oplab/solvers/helmholtz/internal/panel"
)

// Factors is the LDLᵀ factorisation of one matrix, and the memory to compute the next.
type Factors struct {
	plan        *Plan
	values      []float64
	fronts      [][]float64 // one for each depth of the tree
	multipliers []float64
	corners     []corner
	diagonal    []complex128
	largest     float64 // the largest squared modulus of an inverse pivot
}

// stripValues is the size of the strip of pivot rows that should stay in the second-level cache.
const stripValues = 24 << 10

// NewFactors allocates all the memory that Factor needs.
func (p *Plan) NewFactors() *Factors {
	s := &Factors{
		plan:        p,
		values:      make([]float64, p.values+panel.Height*p.widest), // panel.Dot reads whole panels
		multipliers: make([]float64, 2*panel.Height*p.widest),
		corners:     make([]corner, p.widest/2),
	}
	for _, size := range p.levels {
		s.fronts = append(s.fronts, make([]float64, size+panel.Height)) // panel.Add reads whole vectors
	}
	return s
}

// Factor factors the grid's matrix plus the given diagonal, without pivoting. It reports whether
// every pivot had a modulus of at least tiny; if not, the factors may be useless.
func (s *Factors) Factor(ctx context.Context, diagonal []complex128, tiny float64) (stable bool, err error) {
	s.diagonal, s.largest = diagonal, 0
	err = s.factor(ctx, s.plan.root, 0)
	return s.largest*tiny*tiny <= 1, err
}

// factor leaves in s.fronts[depth] the Schur complement of f's box on its border.
func (s *Factors) factor(ctx context.Context, f *front, depth int) error {
	if len(f.nodes) > 100 && ctx.Err() != nil {
		return ctx.Err()
	}
	m := s.fronts[depth]
	if f.children[0] == nil {
		f.clear(m)
		for _, e := range f.entries {
			m[e.at] = e.value
		}
	} else {
		for i, child := range f.children {
			if err := s.factor(ctx, child, depth+1); err != nil {
				return err
			}
			if i == 0 {
				f.clear(m)
			}
			f.absorb(m, child, s.fronts[depth+1])
		}
	}
	for i, node := range f.nodes[:f.pivots] {
		at := i*f.parts*f.stride + i
		m[at] += real(s.diagonal[node])
		if f.parts == 2 {
			m[at+f.stride] += imag(s.diagonal[node])
		}
	}
	s.eliminate(f, m)
	kept := s.values[f.offset+panel.Pad(f.parts*f.pivots):]
	for row := range f.parts * f.pivots {
		kept = kept[copy(kept, m[row*f.stride:][start(row>>(f.parts-1)):f.width()]):]
	}
	return nil
}

// clear zeroes at least the upper triangle of a front. What lies below is never used, whatever it holds.
func (f *front) clear(m []float64) {
	if f.stride <= 64 {
		clear(m[:f.parts*f.width()*f.stride])
		return
	}
	for row := range f.parts * f.width() {
		clear(m[row*f.stride:][start(row>>(f.parts-1)):f.stride])
	}
}

// absorb adds a child's Schur complement, in src, to the front m.
func (f *front) absorb(m []float64, child *front, src []float64) {
	const band = 16 // rows added at a time, to follow the diagonal
	dstRow, srcRow := f.parts*f.stride, child.parts*child.stride
	dstStride := dstRow >> (child.parts - 1) // a real child skips a complex parent's imaginary rows
	for i, r := range child.runs {
		for k := 0; k < r.length; k += band {
			dst, src := m[(r.to+k)*dstRow:], src[(r.from+k)*srcRow:]
			rows := child.parts * min(band, r.length-k)
			panel.Add(dst[r.to+k:], dstStride, src[r.from+k:], child.stride, rows, r.length-k)
			for _, c := range child.runs[i+1:] {
				panel.Add(dst[c.to:], dstStride, src[c.from:], child.stride, rows, c.length)
			}
		}
	}
}

// eliminate turns the pivot rows of the front m into those of DLᵀ, and the rest into the Schur complement.
// It is left-looking: a panel receives the updates of all pivots above it in one pass.
func (s *Factors) eliminate(f *front, m []float64) {
	inverse := s.values[f.offset:][:panel.Pad(f.parts*f.pivots)]
	height, width := panel.Height>>(f.parts-1), f.width()
	strip := width
	if f.parts*f.pivots*width > stripValues {
		strip = max(stripValues/(f.parts*f.pivots)/24, 2) * 24
	}
	for left := 0; left < width; left += strip {
		right := min(left+strip, width)
		for i := 0; i < min(right, len(f.nodes)); i += height {
			row, col := i*f.parts, max(start(i), left)
			c := m[row*f.stride+col:]
			if above := f.parts * min(i, f.pivots); above > 0 {
				a := s.multipliers[:panel.Height*above]
				if f.parts == 1 {
					panel.Multipliers(a, m[i:], f.stride, inverse[:above])
				} else {
					panel.ComplexMultipliers(a, m[i:], f.stride, inverse[:above])
				}
				panel.Update(c, m[col:], f.stride, right-col, a)
			}
			if i >= f.pivots {
				continue
			}
			k, pivots := &s.corners[row/panel.Height], min(height, f.pivots-i)
			if i >= left {
				factor := k.factorReal
				if f.parts == 2 {
					factor = k.factorComplex
				}
				largest := factor(m[row*f.stride+i:], f.stride, pivots, (*[panel.Height]float64)(inverse[row:]))
				s.largest = max(s.largest, largest)
			}
			panel.Update(c, c, f.stride, right-col, k[:panel.Height*f.parts*min(pivots, height-1)])
		}
	}
}
