package optim

import "math"

const (
	// The strong Wolfe conditions are f(t) ≤ f(0) + decrease·t·f′(0) and |f′(t)| ≤ flatness·|f′(0)|.
	decrease, flatness = 1e-4, 0.9
	// maxTrials ends a search that rounding has made hopeless.
	maxTrials = 20
)

// trial is the loss and its slope at a step along the line.
type trial struct{ step, loss, slope float64 }

// lineSearch looks for a step that meets the strong Wolfe conditions. Unlike
// gonum's searches, its whole state is a few numbers that can be saved.
type lineSearch struct {
	// low is the best trial with sufficient decrease. A good step lies between it
	// and high, whose step is +Inf until one has been bracketed.
	start, low, high trial
	// step is the one being evaluated, and trials its number. Zero trials means no search is under way.
	step, trials float64
}

func newLineSearch(loss, slope, step float64) lineSearch {
	start := trial{0, loss, slope}
	return lineSearch{start: start, low: start, high: trial{step: math.Inf(1)}, step: step, trials: 1}
}

// judge accepts the current step, or chooses the next.
func (l *lineSearch) judge(loss, slope float64) (accepted bool) {
	now := trial{l.step, loss, slope}
	switch {
	case loss > l.start.loss+decrease*l.step*l.start.slope || loss > l.low.loss:
		l.high = now
	case math.Abs(slope) <= -flatness*l.start.slope:
		return true
	case slope*(l.high.step-l.low.step) >= 0:
		l.low, l.high = now, l.low
	default:
		l.low = now
	}
	l.trials++
	if math.IsInf(l.high.step, 1) {
		l.step *= 4
		return false
	}
	share := cubicMinimum(l.low, l.high)
	if !finite(share) { // retreat quickly from a loss that is not finite
		share = 0
	}
	l.step = l.low.step + min(max(share, 0.1), 0.9)*(l.high.step-l.low.step)
	return false
}

// cubicMinimum is the minimum of the cubic through two trials, from 0 at a to 1 at b.
func cubicMinimum(a, b trial) float64 {
	d1 := a.slope + b.slope - 3*(a.loss-b.loss)/(a.step-b.step)
	d2 := math.Copysign(math.Sqrt(d1*d1-a.slope*b.slope), b.step-a.step)
	return 1 - (b.slope+d2-d1)/(b.slope-a.slope+2*d2)
}

func (l *lineSearch) scalars() []*float64 {
	scalars := []*float64{&l.step, &l.trials}
	for _, t := range []*trial{&l.start, &l.low, &l.high} {
		scalars = append(scalars, &t.step, &t.loss, &t.slope)
	}
	return scalars
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
