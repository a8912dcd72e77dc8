package plotting

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTickLabels(t *testing.T) {
	for _, c := range []struct {
		axis Axis
		want string
	}{
		{Axis{Min: 0, Max: 1}, "0 0.2 0.4 0.6 0.8 1.0"},
		{Axis{Min: -0.3, Max: 0.3}, "−0.3 −0.2 −0.1 0 0.1 0.2 0.3"},
		{Axis{Min: 999.9, Max: 1000.1}, "999.90 999.95 1000.00 1000.05 1000.10"},
		{Axis{Min: 0, Max: 1.5e6}, "0 5×10^{5} 1×10^{6} 1.5×10^{6}"},
		{Axis{Min: 1e-4, Max: 1, Log: true}, "10^{−4} 10^{−3} 10^{−2} 10^{−1} 10^{0}"},
		{Axis{Min: 1e-16, Max: 1, Log: true}, "10^{−15} 10^{−12} 10^{−9} 10^{−6} 10^{−3} 10^{0}"},
		{Axis{Min: 0.015, Max: 0.6, Log: true}, "0.02 0.05 0.1 0.2 0.5"},
		{Axis{Min: 0.11, Max: 0.19, Log: true}, "0.12 0.14 0.16 0.18"},
	} {
		s := newScale("axis", c.axis)
		if err := s.fit(); err != nil {
			t.Fatal(err)
		}
		s.chooseTicks(135, false)
		var labels []string
		for _, tick := range s.ticks {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(strings.Fields(strings.Join(labels, " ")), " "); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.axis, got, c.want)
		}
	}
}

func TestAShortLogAxisHasTwoNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		low, length := -6+6*random.Float64(), 70+100*random.Float64()
		s := newScale("axis", Axis{Min: math.Pow(10, low), Max: math.Pow(10, low+0.05+8*random.Float64()), Log: true})
		if err := s.fit(); err != nil {
			t.Fatal(err)
		}
		s.chooseTicks(length, false)
		if labelled := slices.DeleteFunc(s.ticks, func(t tick) bool { return t.label == "" }); len(labelled) < 2 {
			t.Fatalf("from %g to %g over %g points, the numbers are %v", s.Min, s.Max, length, labelled)
		}
	}
}

func TestFontHasMathematics(t *testing.T) {
	for _, r := range "αβγδεθλμπσφωΓΔΣΩ∂∇ᵀℓ‖−×√≈≤≥±∞→∘⊙∗·₀₁₂ᵢⱼₙ⁰¹²⁻ℝ\u0302\u00a0" {
		if index, err := sans().font.GlyphIndex(nil, r); index == 0 || err != nil {
			t.Errorf("no glyph for %q", r)
		}
	}
}
