package plotting

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A tick with no label is a minor one.
type tick struct {
	at    float64 // fraction of the axis
	label string
}

// chooseTicks picks ticks for an axis of the given length whose labels do not collide.
func (s *scale) chooseTicks(length float64, horizontal bool) {
	s.ticks = nil
	switch {
	case s.Hide:
	case s.Ticks != nil:
		for i, v := range s.Ticks {
			label := number(v, 4)
			if s.TickLabels != nil {
				label = s.TickLabels[i]
			}
			if horizontal && s.categorical {
				label = s.face.wrap(label, tickSize, length/(s.high-s.low)-6)
			}
			s.addTick(s.units(v), label)
		}
	default:
		spacing := 22.0
		if horizontal {
			spacing = 34
		}
		for most := min(max(length/spacing, 4.6), 9); ; most *= 0.8 {
			s.ticks = nil
			if s.Log {
				s.logTicks(most, length)
			} else {
				s.linearTicks(s.low, s.high, most)
			}
			if most < 1 || !s.crowded(length, horizontal) {
				return
			}
		}
	}
}

func (s *scale) addTick(units float64, label string) {
	if f := s.fractionOfUnits(units); f > -1e-9 && f < 1+1e-9 {
		s.ticks = append(s.ticks, tick{f, label})
	}
}

func (s *scale) crowded(length float64, horizontal bool) bool {
	labeled := slices.DeleteFunc(slices.Clone(s.ticks), func(t tick) bool { return t.label == "" })
	for i := 1; i < len(labeled); i++ {
		a, b := labeled[i-1], labeled[i]
		room := 1.4 * tickSize
		if horizontal {
			room = (s.face.textWidth(a.label, tickSize)+s.face.textWidth(b.label, tickSize))/2 + 9
		}
		if math.Abs(a.at-b.at)*length < room {
			return true
		}
	}
	return false
}

// roundStep returns the smallest of 1, 2 or 5 times a power of ten that is at least v.
func roundStep(v float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= v*(1-1e-9) {
			return m * power
		}
	}
	return 10 * power
}

// linearTicks puts round numbers between the values low and high, at most `most` steps apart.
func (s *scale) linearTicks(low, high, most float64) {
	step := roundStep((high - low) / most)
	if !finite(step) || step == 0 {
		return
	}
	count := func() float64 { return math.Floor(high/step+1e-9) - math.Ceil(low/step-1e-9) + 1 }
	if count() < 2 && most >= 2 { // one number gives no scale
		step = roundStep(step * 0.39)
	}
	if !s.fractional && s.dataHigh-s.dataLow >= 2 && high-low >= 2 {
		step = max(step, 1)
	}
	largest := max(math.Abs(low), math.Abs(high))
	exponent := func(v float64) int { return int(math.Floor(math.Log10(v) + 1e-9)) }
	for i := range int(count()) {
		v := (math.Ceil(low/step-1e-9) + float64(i)) * step
		label := minus(strconv.FormatFloat(v, 'f', max(0, -exponent(step)), 64))
		switch {
		case v == 0:
			label = "0"
		case largest >= 2e5 || largest < 1e-3:
			label = scientific(v, exponent(largest)-exponent(step)+1)
		}
		s.addTick(s.units(v), label)
	}
}

func (s *scale) logTicks(most, length float64) {
	decades := s.high - s.low
	if decades < 0.9 {
		s.linearTicks(math.Pow(10, s.low), math.Pow(10, s.high), most)
		return
	}
	stride := int(math.Ceil(decades / (1.25 * most)))
	if powers := int(math.Floor(s.high)-math.Ceil(s.low)) + 1; most >= 1 { // one number gives no scale
		stride = max(min(stride, powers/2), 1)
	}
	between := math.Floor(s.high)-math.Ceil(s.low) < 2 && decades*2.4 < most // label 2 and 5 too
	between = between || math.Floor(s.high)-math.Ceil(s.low) < 1
	for e := int(math.Floor(s.low)); e <= int(math.Ceil(s.high)); e++ {
		for m := 1; m <= 9; m++ {
			label := ""
			switch {
			case between && (m == 1 || m == 2 || m == 5) && s.low > -3.3 && s.high < 4.3:
				label = number(float64(m)*math.Pow10(e), 1)
			case between && (m == 2 || m == 5):
				label = strconv.Itoa(m) + "×" + powerOfTen(e)
			case m == 1 && e%stride == 0:
				label = powerOfTen(e)
			case m > 1 && (stride > 1 || length/decades < 28), length/decades < 4:
				continue
			}
			s.addTick(float64(e)+math.Log10(float64(m)), label)
		}
	}
}

func minus(s string) string { return strings.ReplaceAll(s, "-", "−") }

func powerOfTen(e int) string { return "10^{" + minus(strconv.Itoa(e)) + "}" }

func scientific(v float64, digits int) string {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', max(digits-1, 0), 64), "e")
	if strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	e, _ := strconv.Atoi(exponent)
	return minus(mantissa) + "×" + powerOfTen(e)
}

// number writes v to the given significant digits, and whole numbers in full.
func number(v float64, digits int) string {
	switch size := math.Abs(v); {
	case size >= 1e6 || size < 1e-3 && v != 0:
		return scientific(v, digits)
	case size >= math.Pow10(digits-1):
		return minus(strconv.FormatFloat(v, 'f', 0, 64))
	}
	return minus(strconv.FormatFloat(v, 'g', digits, 64))
}
