package problems

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/solvers/fractional"
)

// recoveredEnd is the last time of the thesis's Figure 4.4, whose 314 nodes lie one unit apart.
const recoveredEnd = 313

// RandomPulses is described in package experiment.
type RandomPulses struct {
	// Width is the length of every pulse.
	Width float64
	// Onsets are uniform from Earliest to Latest, given that they lie at least Apart.
	Earliest, Latest, Apart float64
	// Heights are uniform on Unit, 2·Unit, …, Levels·Unit.
	Unit   float64
	Levels int
}

func (r RandomPulses) draw(count int, stream uint64, i int) (fractional.Pulses, error) {
	slack := r.Latest - r.Earliest - float64(count-1)*r.Apart
	if count < 1 || !(slack >= 0) || r.Levels < 1 {
		return nil, fmt.Errorf("cannot draw %d pulses from %+v: there must be 1 or more, room for their onsets, and 1 or more Levels", count, r)
	}
	// Sorted uniform shifts, with the least distances put back, are uniform over all allowed onsets.
	random, shifts := rand.New(rand.NewPCG(stream, uint64(i))), make([]float64, count)
	for k := range shifts {
		shifts[k] = slack * random.Float64()
	}
	slices.Sort(shifts)
	pulses := make(fractional.Pulses, count)
	for k, shift := range shifts {
		start := r.Earliest + shift + float64(k)*r.Apart
		pulses[k] = fractional.Pulse{Start: start, End: start + r.Width, Height: r.Unit * float64(1+random.IntN(r.Levels))}
	}
	return pulses, nil
}

// draw is current number i of a stream, with the mesh that follows its pulses.
func (p LIFProblem) draw(stream uint64, i int) (current fractional.Pulses, t []float64, err error) {
	current, steps := slices.Clone(p.Current), slices.Clone(p.Steps)
	if p.VariesForcing() {
		if current, err = p.Random.draw(len(steps)/2, stream, i); err != nil {
			return nil, nil, err
		}
	}
	if len(steps) != 2*len(current)+1 || slices.Min(steps) < 1 {
		return nil, nil, fmt.Errorf("LIFProblem.Steps is %v: %d pulses and their gaps need %d counts, each 1 or more", steps, len(current), 2*len(current)+1)
	}
	edges := []float64{0}
	for _, pulse := range current {
		edges = append(edges, pulse.Start, pulse.End)
	}
	edges = append(edges, p.End)
	for k := range steps {
		if !(edges[k] < edges[k+1]) {
			return nil, nil, fmt.Errorf("the pulses %v must come in order, with gaps, between 0 and the End at %g", current, p.End)
		}
	}
	if p.VariesForcing() {
		shareGaps(steps, edges)
	}
	if t, err = fractional.Segmented(edges, steps, p.Grading); err != nil || !p.Recovered {
		return current, t, err
	}
	t = fractional.Uniform(recoveredEnd, len(t)-1)
	for k, node := 0, 0; k < len(current); k++ {
		node += steps[2*k]
		current[k].Start = t[node]
		node += steps[2*k+1]
		current[k].End = t[node]
	}
	return current, t, nil
}

// shareGaps deals the steps of the gaps anew, in proportion to their lengths.
func shareGaps(steps []int, edges []float64) {
	var lengths []float64
	total := 0
	for k := 0; k < len(steps); k += 2 {
		lengths, total = append(lengths, edges[k+1]-edges[k]), total+steps[k]
	}
	for k, share := range apportion(total, lengths) {
		steps[2*k] = share
	}
}

// apportion splits a total in proportion to the shares, giving each 1 or more if the total allows.
func apportion(total int, shares []float64) []int {
	counts, sums := make([]int, len(shares)), floats.CumSum(make([]float64, len(shares)), shares)
	given := 0
	for k, sum := range sums {
		end := int(math.Round(float64(total) * sum / sums[len(sums)-1]))
		end = min(max(end, given+1), total-(len(shares)-1-k))
		counts[k], given = end-given, end
	}
	return counts
}

func scaled(pulses fractional.Pulses, gain float64) fractional.Pulses {
	pulses = slices.Clone(pulses)
	for k := range pulses {
		pulses[k].Height *= gain
	}
	return pulses
}
