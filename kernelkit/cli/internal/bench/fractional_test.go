package bench

import "testing"

func TestFractionalRowMeetsItsClosedForm(t *testing.T) {
	work, err := relaxation{Steps: 100, Power: 2}.row("", nil).ours(t.Context(), "")
	if err == nil {
		err = work.run()
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := work.accuracy(); err != nil || !(got < 1e-10) {
		t.Errorf("relative error %g, %v", got, err)
	}
}

// Second order against the closed form shows both that it is the solution, and that our method is not exact.
func TestCurvedRowTakesTheFewestStepsThatReachItsError(t *testing.T) {
	var counts []float64
	for _, target := range []float64{1e-4, 1e-6} {
		c := curvedTo(target)
		work, err := c.row("").ours(t.Context(), "")
		if err == nil {
			err = work.run()
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := work.accuracy(); !(got <= target && got > 0.9*target) {
			t.Errorf("%d steps give the error %g, for the target %g", work.steps, got, target)
		}
		counts = append(counts, float64(work.steps))
	}
	if ratio := counts[1] / counts[0]; ratio < 9 || ratio > 11 {
		t.Errorf("a hundredth of the error takes %v steps, not ten times as many", counts)
	}
}
