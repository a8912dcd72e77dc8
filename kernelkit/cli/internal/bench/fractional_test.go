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
