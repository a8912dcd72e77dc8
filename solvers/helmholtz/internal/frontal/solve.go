package frontal

import (
	"slices"

	"github.com/oplab/oplab/solvers/helmholtz/internal/panel"
)

// Solve overwrites x with A⁻¹x, and leaves its top row alone. It is safe for concurrent use.
func (s *Factors) Solve(x []complex128) {
	s.forward(s.plan.root, x)
	s.backward(s.plan.root, x, make([]float64, s.plan.widest), make([]float64, s.plan.widest))
}

// forward solves with L, from the leaves up. For a point source it skips all fronts but those above the source.
func (s *Factors) forward(f *front, x []complex128) {
	if f.children[0] != nil {
		s.forward(f.children[0], x)
		s.forward(f.children[1], x)
	}
	if !slices.ContainsFunc(f.nodes[:f.pivots], func(node int32) bool { return x[node] != 0 }) {
		return
	}
	inverse := s.values[f.offset:]
	rows := inverse[panel.Pad(f.parts*f.pivots):]
	for i, pivot := range f.nodes[:f.pivots] {
		length, later := f.width()-start(i), f.nodes[i+1:]
		re := rows[i+1-start(i):][:len(later)]
		if f.parts == 1 {
			y := scale(inverse[i], x[pivot])
			for j, node := range later {
				x[node] -= scale(re[j], y)
			}
		} else {
			y, im := complex(inverse[2*i], inverse[2*i+1])*x[pivot], rows[length+i+1-start(i):][:len(later)]
			for j, node := range later {
				x[node] -= complex(re[j], im[j]) * y
			}
		}
		rows = rows[f.parts*length:]
	}
}

// backward solves with DLᵀ, from the root down. re and im are room for the front's part of x.
func (s *Factors) backward(f *front, x []complex128, re, im []float64) {
	height, width := panel.Height>>(f.parts-1), f.width()
	for j, node := range f.nodes {
		re[j], im[j] = real(x[node]), imag(x[node])
	}
	for j := len(f.nodes); j < width; j++ {
		re[j], im[j] = 0, 0
	}
	inverse, end := s.values[f.offset:], f.offset+f.stored()
	var dot [2][panel.Height]float64
	for i := (f.pivots - 1) &^ (height - 1); i >= 0; i -= height {
		first, pivots := start(i), min(height, f.pivots-i)
		length, next := width-first, first+panel.Height
		end -= f.parts * pivots * length
		rows := s.values[end:]
		panel.Dot(&dot, rows[panel.Height:], length, re[next:width], im[next:width])
		for r := pivots - 1; r >= 0; r-- {
			k := i + r
			y := complex(re[k], im[k])
			if f.parts == 1 {
				for j := next - 1; j > k; j-- {
					y -= scale(rows[r*length+j-first], complex(re[j], im[j]))
				}
				y = scale(inverse[k], y-complex(dot[0][r], dot[1][r]))
			} else {
				for j := next - 1; j > k; j-- {
					y -= complex(rows[2*r*length+j-first], rows[(2*r+1)*length+j-first]) * complex(re[j], im[j])
				}
				y -= complex(dot[0][2*r]-dot[1][2*r+1], dot[1][2*r]+dot[0][2*r+1])
				y *= complex(inverse[2*k], inverse[2*k+1])
			}
			re[k], im[k], x[f.nodes[k]] = real(y), imag(y), y
		}
	}
	if f.children[0] != nil {
		s.backward(f.children[1], x, re, im)
		s.backward(f.children[0], x, re, im)
	}
}

func scale(a float64, z complex128) complex128 { return complex(a*real(z), a*imag(z)) }
