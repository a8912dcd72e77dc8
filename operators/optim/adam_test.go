package optim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// pace is a step's rate and β₁.
func pace(phase fit.Phase, step int, own float64) (rate, beta1 float64) {
	factor, momentum := phase.Schedule.At(step, phase.Steps)
	if momentum == 0 {
		momentum = own
	}
	return phase.Rate * factor, momentum
}

func TestAdamFollowsItsFormula(t *testing.T) {
	for _, c := range []struct {
		optimizer                        optim.Optimizer
		schedule                         optim.Schedule
		beta1, beta2, epsilon, l2, decay float64
	}{
		{optim.Adam{}, optim.Constant{}, 0.9, 0.999, 1e-8, 0, 0},
		{optim.Adam{Beta2: 0.9, Epsilon: 0.1, Decay: 0.3}, optim.OneCycle{}, 0.9, 0.9, 0.1, 0.3, 0},
		{optim.AdamW{Beta1: 0.5, Decay: 0.3}, optim.Polynomial{}, 0.5, 0.999, 1e-8, 0, 0.3},
	} {
		t.Run(fmt.Sprintf("%T%v", c.optimizer, c.optimizer), func(t *testing.T) {
			phase := fit.Phase{Optimizer: c.optimizer, Schedule: c.schedule, Rate: 0.05, Steps: 50}
			points, _ := ripples(1, 3, 4).path(t, phase)
			x, m, v := slices.Clone(points[0]), make([]float64, 12), make([]float64, 12)
			for step := range phase.Steps {
				rate, beta1 := pace(phase, step, c.beta1)
				_, gradient := ripplesAt(x)
				for i, g := range gradient {
					g += c.l2 * x[i]
					m[i], v[i] = beta1*m[i]+(1-beta1)*g, c.beta2*v[i]+(1-c.beta2)*g*g
					mean, variance := m[i]/(1-math.Pow(beta1, float64(step+1))), v[i]/(1-math.Pow(c.beta2, float64(step+1)))
					x[i] -= rate * (mean/(math.Sqrt(variance)+c.epsilon) + c.decay*x[i])
				}
				checkStep(t, step+1, points[step+1], x, 1e-5)
			}
		})
	}
}

func TestLionFollowsItsFormula(t *testing.T) {
	for decay, schedule := range map[float64]optim.Schedule{0: optim.Polynomial{}, 0.3: optim.OneCycle{}} {
		phase := fit.Phase{Optimizer: optim.Lion{Decay: decay}, Schedule: schedule, Rate: 0.05, Steps: 50}
		points, _ := ripples(1, 3, 4).path(t, phase)
		x, m := slices.Clone(points[0]), make([]float64, 12)
		for step := range phase.Steps {
			rate, beta1 := pace(phase, step, 0.9)
			_, gradient := ripplesAt(x)
			for i, g := range gradient {
				x[i] -= rate * (math.Copysign(1, beta1*m[i]+(1-beta1)*g) + decay*x[i])
				m[i] = 0.99*m[i] + 0.01*g
			}
			checkStep(t, step+1, points[step+1], x, 1e-5)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, phase := range map[string]fit.Phase{
		"1 and 0.999: both must be below 1": {Optimizer: optim.Adam{Beta1: 1}},
		"AdamW.Decay is -1":                 {Optimizer: optim.AdamW{Decay: -1}},
		"0.9 and 2: both must be below 1":   {Optimizer: optim.Lion{Beta2: 2}},
		"SOAP.Every is -1":                  {Optimizer: optim.SOAP{Every: -1}},
		"LBFGS.History is -1":               {Optimizer: optim.LBFGS{History: -1}},
		"OneCycle.Rise is 1":                {Schedule: optim.OneCycle{Rise: 1}},
		"Polynomial.Power is NaN":           {Schedule: optim.Polynomial{Power: math.NaN()}},
	} {
		phase.Steps = 2
		_, trainer := ripples(1, 3).trainer(t, phase)
		if _, err := trainer.Step(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheExampleOptimizerFollowsItsFormula(t *testing.T) {
	points, _ := ripples(1, 3).path(t, fit.Phase{Optimizer: HeavyBall{Beta: 0.5}, Schedule: optim.Constant{}, Rate: 0.1, Steps: 10})
	x, v := slices.Clone(points[0]), make([]float64, 3)
	for step := range 10 {
		_, gradient := ripplesAt(x)
		for i, g := range gradient {
			v[i] = 0.5*v[i] + g
			x[i] -= 0.1 * v[i]
		}
		checkStep(t, step+1, points[step+1], x, 1e-5)
	}
}
