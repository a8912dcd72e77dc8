package fractional

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// A Pulse has the value Height for Start < t ≤ End, and 0 at other times. End
// may be +Inf, for a step.
type Pulse struct{ Start, End, Height float64 }

// Pulses is a forcing that is the sum of its pulses. They may overlap, and come
// in any order. An edge that differs from a node only by rounding counts as
// lying on it.
type Pulses []Pulse

// At returns the forcing at the increasing times t.
func (p Pulses) At(t []float64) []float64 {
	after := func(edge float64) int {
		return sort.Search(len(t), func(j int) bool { return t[j] > edge && !sameTime(t[j], edge) })
	}
	f := make([]float64, len(t))
	for _, pulse := range p {
		for j, end := after(pulse.Start), after(pulse.End); j < end; j++ {
			f[j] += pulse.Height
		}
	}
	return f
}

// SolvePulses returns u at the times t, for a forcing made of pulses. With the
// Exact method their edges need not be nodes. The L1 methods see only the
// values at the nodes, so give them a mesh from [Segmented].
func (e Equation) SolvePulses(t []float64, pulses Pulses) ([]float64, error) {
	if err := cmp.Or(checkMesh(t), pulses.check()); err != nil {
		return nil, err
	}
	if e.Method != Exact {
		return e.Solve(t, pulses.At(t))
	}
	mesh, f := pulses.refine(t)
	u, err := e.solveOnce(mesh, f)
	if err != nil {
		return nil, err
	}
	return restrict(u, mesh, t), nil
}

func (p Pulses) check() error {
	for i, pulse := range p {
		if !(pulse.Start <= pulse.End) || !finite(pulse.Height) {
			return fmt.Errorf("pulse %d is %+v; it needs Start ≤ End and a finite Height", i, pulse)
		}
	}
	return nil
}

// refine returns t with the pulses' edges added, and the forcing on that mesh.
func (p Pulses) refine(t []float64) ([]float64, forcing) {
	mesh := slices.Clone(t)
	for _, pulse := range p {
		for _, edge := range []float64{pulse.Start, pulse.End} {
			j, _ := slices.BinarySearch(t, edge)
			if j > 0 && j < len(t) && !sameTime(t[j-1], edge) && !sameTime(t[j], edge) {
				mesh = append(mesh, edge)
			}
		}
	}
	slices.Sort(mesh)
	mesh = slices.Compact(mesh)
	heights := p.At(mesh)
	return mesh, func(n int) (float64, float64) { return heights[n], heights[n] }
}

// restrict picks from the values u on mesh those at t, a subset of it.
func restrict(u, mesh, t []float64) []float64 {
	picked := make([]float64, 0, len(t))
	for j, time := range mesh {
		if time == t[len(picked)] {
			picked = append(picked, u[j])
		}
	}
	return picked
}
