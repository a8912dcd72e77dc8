package operators

import (
	"math"
	"math/cmplx"
	"testing"
)

// A wave e^(iqx) returns from an open end times (q − k)/(q + k), and from a fixed one times −1.
// It stands when a round trip brings it back to itself.
func TestStandingWavesSurviveARoundTrip(t *testing.T) {
	const modes, nodes, k = 12, 41, 0.5
	for _, fixed := range [][2]bool{{true, true}, {true, false}, {false, true}, {false, false}} {
		eigenvalues, shapes, err := standingWaves(modes, nodes, k, fixed)
		if err != nil || len(shapes) != modes {
			t.Fatal(len(shapes), err)
		}
		for j, eigenvalue := range eigenvalues {
			q := k * cmplx.Sqrt(eigenvalue)
			var echo [2]complex128
			for end := range echo {
				if echo[end] = (q - k) / (q + k); fixed[end] {
					echo[end] = -1
				}
			}
			if trip := echo[0] * echo[1] * cmplx.Exp(2i*q*(nodes-1)); cmplx.Abs(trip-1) > 1e-3 {
				t.Errorf("ends %v: mode %d returns times %v", fixed, j, trip)
			}
			wave := func(x complex128) complex128 { return cmplx.Exp(-1i*q*x) + echo[0]*cmplx.Exp(1i*q*x) }
			if got, want := shapes[j][7]*wave(18), shapes[j][18]*wave(7); cmplx.Abs(got-want) > 1e-3 {
				t.Errorf("ends %v: mode %d has the wrong shape, %v against %v", fixed, j, got, want)
			}
		}
		if got := cmplx.Abs(shapes[0][nodes/2]); fixed == [2]bool{true, true} && math.Abs(got-math.Sqrt(2.0/(nodes-1))) > 1e-5 {
			t.Errorf("the first sine peaks at %g", got)
		}
	}
}
