package optim_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/oplab/oplab/operators/optim"
)

func TestSchedulesAtKnownSteps(t *testing.T) {
	quarter := (1 - math.Sqrt2/2) / 2 // of a half cosine
	for _, c := range []struct {
		schedule         optim.Schedule
		step, steps      int
		factor, momentum float64
	}{
		{optim.Constant{}, 7, 10, 1, 0},
		{optim.OneCycle{}, 0, 105, 1e-4, 0.95},
		{optim.OneCycle{}, 5, 105, 1e-4 + (1-1e-4)*quarter, 0.95 - 0.1*quarter},
		{optim.OneCycle{}, 20, 105, 1, 0.85},
		{optim.OneCycle{}, 62, 105, (1 + 1e-8) / 2, 0.9},
		{optim.OneCycle{}, 104, 105, 1e-8, 0.95},
		{optim.OneCycle{Rise: 0.5, Start: 0.2, End: 0.1}, 2, 10, 0.6, 0.9},
		{optim.OneCycle{}, 0, 1, 1, 0.85},
		{optim.Polynomial{}, 0, 8, 1, 0},
		{optim.Polynomial{}, 7, 8, 0.125, 0},
		{optim.Polynomial{Power: 2}, 2, 8, 0.5625, 0},
		{optim.Stepwise{}, 39, 100, 1, 0},
		{optim.Stepwise{}, 40, 100, 0.5, 0},
		{optim.Stepwise{}, 99, 100, 0.25, 0},
		{optim.Stepwise{Every: 0.1, Factor: 0.1}, 9, 30, 1e-3, 0},
	} {
		factor, momentum := c.schedule.At(c.step, c.steps)
		if math.Abs(factor/c.factor-1) > 1e-12 || math.Abs(momentum-c.momentum) > 1e-12 {
			t.Errorf("%#v at %d of %d: %g and %g, want %g and %g", c.schedule, c.step, c.steps, factor, momentum, c.factor, c.momentum)
		}
	}
}

func TestSchedulesStayPositiveAndNeverRiseAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps, share := rapid.IntRange(1, 200).Draw(t, "steps"), rapid.Float64Range(0.01, 0.99).Draw(t, "share")
		for _, schedule := range []optim.Schedule{optim.OneCycle{Rise: share}, optim.Polynomial{Power: 3 * share}, optim.Stepwise{Every: share}} {
			last, fallen := 0.0, false
			for step := range steps {
				factor, _ := schedule.At(step, steps)
				if !(factor > 0 && factor <= 1) || fallen && factor > last {
					t.Fatalf("%#v gives %g after %g at step %d", schedule, factor, last, step)
				}
				last, fallen = factor, fallen || factor < last
			}
		}
	})
}
