package fractional

import (
	"fmt"
	"math"
)

// Uniform returns the steps+1 equally spaced times from 0 to end.
func Uniform(end float64, steps int) []float64 { return Graded(end, steps, 1) }

// Graded returns the steps+1 times end·(j/steps)^power. A power above 1 crowds
// them near 0, where solutions behave like t^α; see [Method.Order]. With fewer
// than one step the result is nil.
func Graded(end float64, steps int, power float64) []float64 {
	if steps < 1 {
		return nil
	}
	t := make([]float64, steps+1)
	for j := range t {
		t[j] = end * math.Pow(float64(j)/float64(steps), power)
	}
	return t
}

// Segmented returns a mesh through the given edges, such as the jumps of a
// forcing. From edges[i] to edges[i+1] it takes steps[i] steps, graded as by
// [Graded].
func Segmented(edges []float64, steps []int, power float64) ([]float64, error) {
	if len(edges) != len(steps)+1 {
		return nil, fmt.Errorf("there are %d edges and %d step counts; give one count for each gap between edges", len(edges), len(steps))
	}
	t := []float64{edges[0]}
	for i, n := range steps {
		if n < 1 {
			return nil, fmt.Errorf("segment %d has %d steps; it needs at least 1", i, n)
		}
		for _, offset := range Graded(edges[i+1]-edges[i], n, power)[1:n] {
			t = append(t, edges[i]+offset)
		}
		t = append(t, edges[i+1])
	}
	if err := checkMesh(t); err != nil {
		return nil, err
	}
	return t, nil
}

func checkMesh(t []float64) error {
	if len(t) < 2 {
		return fmt.Errorf("a mesh needs at least 2 times, and this one has %d", len(t))
	}
	if err := checkValues("t", t, len(t)); err != nil {
		return err
	}
	for j := 1; j < len(t); j++ {
		if t[j] <= t[j-1] {
			return fmt.Errorf("times must increase, but row %d (t[%d] = %v) follows %v; sort them and remove repeats", j+1, j, t[j], t[j-1])
		}
	}
	return nil
}

// checkValues checks that a function has a finite value at each of n nodes.
func checkValues(name string, values []float64, n int) error {
	if len(values) != n {
		return fmt.Errorf("%s has %d values for %d nodes; give one value at each node", name, len(values), n)
	}
	if j := firstNonFinite(values); j >= 0 {
		return fmt.Errorf("row %d (%s[%d]) is %v; every value must be finite", j+1, name, j, values[j])
	}
	return nil
}

func firstNonFinite(values []float64) int {
	for j, v := range values {
		if !finite(v) {
			return j
		}
	}
	return -1
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// sameTime reports whether two times differ only by rounding.
func sameTime(a, b float64) bool { return math.Abs(a-b) <= 1e-15*math.Abs(a) }

// isUniform reports whether t is equally spaced, apart from rounding.
func isUniform(t []float64) bool {
	h := span(t) / float64(len(t)-1)
	for j, tj := range t {
		if !sameTime(tj, t[0]+float64(j)*h) {
			return false
		}
	}
	return true
}

func span(t []float64) float64 { return t[len(t)-1] - t[0] }

func shortestStep(t []float64) float64 {
	h := math.Inf(1)
	for j := 1; j < len(t); j++ {
		h = min(h, t[j]-t[j-1])
	}
	return h
}
