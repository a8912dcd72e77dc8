package plotting

import (
	"fmt"
	"math"
)

// Axis describes a horizontal or vertical axis.
type Axis struct {
	Label string // with its unit: "depth (km)"
	Log   bool   // logarithmic; values that are not positive leave gaps

	// Min and Max fix the range. With both zero it fits the data. One end alone
	// fits the data if it is NaN, or is a zero that cannot be meant: Min: 1 or,
	// on a log axis, Max: 1 fixes only that end.
	Min, Max float64

	Reverse    bool      // grows leftwards or downwards, as depth does
	Ticks      []float64 // where the ticks are; nil chooses round numbers
	TickLabels []string  // one for each of Ticks; nil shows their values
	Hide       bool      // no ticks or numbers
}

// scale is an axis fitted to data. Its numbers are in axis units: log₁₀ on a log axis.
type scale struct {
	Axis
	name              string
	dataLow, dataHigh float64
	offered           bool // it has seen a finite value, usable or not
	fractional        bool // it has seen a value that is not a whole number
	tight             bool // no margin around the data
	fromZero          bool // no margin beyond zero
	categorical       bool // names, with no grid lines
	low, high         float64
	ticks             []tick
	face              *typeface
	unlabeled         bool // a neighbour shows the numbers
}

func newScale(name string, a Axis) *scale {
	return &scale{Axis: a, name: name, dataLow: math.Inf(1), dataHigh: math.Inf(-1)}
}

// categoryScale puts names at 0, 1, 2, ….
func categoryScale(names []string, reverse bool) *scale {
	s := newScale("category", Axis{Min: -0.55, Max: float64(len(names)) - 0.45, Reverse: reverse, TickLabels: names})
	s.categorical = true
	for i := range names {
		s.Ticks = append(s.Ticks, float64(i))
	}
	return s
}

// finite also refuses values so large that their differences overflow.
func finite(v float64) bool { return math.Abs(v) < 1e300 }

// units returns v in axis units, or NaN if it has no place on the axis.
func (s *scale) units(v float64) float64 {
	switch {
	case !finite(v) || s.Log && v <= 0:
		return math.NaN()
	case s.Log:
		return math.Log10(v)
	}
	return v
}

func (s *scale) include(values ...float64) {
	for _, v := range values {
		s.offered = s.offered || finite(v)
		if u := s.units(v); !math.IsNaN(u) {
			s.dataLow, s.dataHigh = min(s.dataLow, u), max(s.dataHigh, u)
			s.fractional = s.fractional || v != math.Trunc(v)
		}
	}
}

func (s *scale) merge(other *scale) {
	s.dataLow, s.dataHigh = min(s.dataLow, other.dataLow), max(s.dataHigh, other.dataHigh)
	s.offered, s.fractional = s.offered || other.offered, s.fractional || other.fractional
}

// limits returns the fixed ends in axis units, NaN where the data decide.
func (s *scale) limits() (low, high float64, err error) {
	low, high = s.units(s.Min), s.units(s.Max)
	switch {
	case s.Log && (s.Min < 0 || s.Max < 0):
		err = fmt.Errorf("the %s is logarithmic, so its range %g to %g must be positive", s.name, s.Min, s.Max)
	case s.Min == 0 && s.Max == 0:
		low, high = math.NaN(), math.NaN()
	case s.Max == 0 && s.Min > 0:
		high = math.NaN()
	case s.Min == 0 && s.Max < 0:
		low = math.NaN()
	case low >= high:
		err = fmt.Errorf("the %s has Min %g and Max %g: Min must be the smaller", s.name, s.Min, s.Max)
	}
	return low, high, err
}

// fit sets the range from the limits and the data.
func (s *scale) fit() error {
	if s.TickLabels != nil && len(s.TickLabels) != len(s.Ticks) {
		return fmt.Errorf("the %s has %d Ticks and %d TickLabels: give one label for each", s.name, len(s.Ticks), len(s.TickLabels))
	}
	fixedLow, fixedHigh, err := s.limits()
	if err != nil {
		return err
	}
	low, high := s.dataLow, s.dataHigh
	if low > high {
		if s.offered {
			return fmt.Errorf("the %s is logarithmic, but no value on it is positive: plot absolute values, or leave out Log", s.name)
		}
		low, high = 0, 1
	}
	if finite(fixedLow) {
		low, high = fixedLow, max(high, fixedLow)
	}
	if finite(fixedHigh) {
		low, high = min(low, fixedHigh), fixedHigh
	}
	margin := 0.04 * (high - low)
	if s.tight {
		margin = 0
	}
	s.low, s.high = low-margin, high+margin
	magnitude := max(math.Abs(low), math.Abs(high))
	if s.Log {
		magnitude = max(magnitude, 1)
	}
	flat := high-low <= 1e-11*magnitude || high-low < 1e-290
	if flat {
		margin = 0.5
		if !s.Log && magnitude > 1e-280 {
			margin = 0.1 * magnitude
		}
		s.low, s.high = low-margin, high+margin
	}
	if flat && finite(fixedLow) && finite(fixedHigh) {
		return nil
	}
	startsAtZero := s.fromZero && !s.Log
	if finite(fixedLow) || startsAtZero && low == 0 {
		s.low = low
	}
	if finite(fixedHigh) || startsAtZero && high == 0 && low < 0 {
		s.high = high
	}
	return nil
}

// fraction returns how far along the axis v is: 0 at its left or bottom, 1 at the other end.
func (s *scale) fraction(v float64) float64 { return s.fractionOfUnits(s.units(v)) }

func (s *scale) fractionOfUnits(u float64) float64 {
	// Far enough out that clipped lines keep their slope, near enough not to overflow.
	f := min(max((u-s.low)/(s.high-s.low), -1e6), 1e6)
	if s.Reverse {
		return 1 - f
	}
	return f
}

// unitsAt inverts fractionOfUnits.
func (s *scale) unitsAt(f float64) float64 {
	if s.Reverse {
		f = 1 - f
	}
	return s.low + f*(s.high-s.low)
}
