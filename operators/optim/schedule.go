package optim

import (
	"math"

	"github.com/oplab/oplab/operators/blocks"
)

// Schedule varies the learning rate over a phase. It runs on the host, so changing it compiles nothing.
type Schedule interface {
	// At gives the factor on the rate at step 0 … steps − 1, and β₁, or 0 to leave β₁ alone.
	At(step, steps int) (factor, momentum float64)
}

// Constant keeps the rate as it is.
type Constant struct{}

// At implements [Schedule].
func (Constant) At(_, _ int) (factor, momentum float64) { return 1, 0 }

// OneCycle rises by a half cosine to the full rate and falls by another, while
// β₁ goes 0.95 → 0.85 → 0.95 (Smith and Topin, 2019).
type OneCycle struct {
	// Rise is the fraction of the steps before the peak.
	Rise float64 `default:"0.2"`
	// Start and End are the first and last rates, as fractions of the peak.
	Start float64 `default:"1e-4"`
	End   float64 `default:"1e-8"`
}

// At implements [Schedule].
func (c OneCycle) At(step, steps int) (factor, momentum float64) {
	c = blocks.Defaults(c)
	if c.Rise >= 1 {
		blocks.Refuse("OneCycle.Rise is %g: it must be below 1", c.Rise)
	}
	k, peak, last := float64(step), max(c.Rise*float64(steps)-1, 0), float64(steps-1)
	low, away := c.Start, 0.0 // away is 0 at the peak and 1 at either end
	if k < peak {
		away = 1 - k/peak
	} else if k > peak {
		low, away = c.End, (k-peak)/(last-peak)
	}
	height := (1 + math.Cos(math.Pi*away)) / 2
	return low + (1-low)*height, 0.95 - 0.1*height
}

// Polynomial is (1 − step/steps)^Power.
type Polynomial struct {
	Power float64 `default:"1"`
}

// At implements [Schedule].
func (p Polynomial) At(step, steps int) (factor, momentum float64) {
	return math.Pow(1-float64(step)/float64(steps), blocks.Defaults(p).Power), 0
}

// Stepwise multiplies the rate by Factor at regular intervals.
type Stepwise struct {
	// Every is the interval, as a fraction of the phase: 0.4 is every 40 epochs of 100.
	Every  float64 `default:"0.4"`
	Factor float64 `default:"0.5"`
}

// At implements [Schedule].
func (s Stepwise) At(step, steps int) (factor, momentum float64) {
	s = blocks.Defaults(s)
	interval := max(1, int(math.Round(s.Every*float64(steps))))
	return math.Pow(s.Factor, float64(step/interval)), 0
}
