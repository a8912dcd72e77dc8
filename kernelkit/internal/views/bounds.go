package views

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
)

func Bounds(all ...Generalisation) kernelkit.View {
	return func() (any, error) {
		constants := kernelkit.Table{Title: "Constants",
			Columns: []string{"Run", "Form", "L", "C_d", "C_w", "C_k", "C_β", "C_σ", "C_a", "ρ", "Growth per layer"},
			Note:    "C_a and ρ are extremes over the training and test samples. The domain is scaled to a unit cube."}
		gaps := kernelkit.Table{Title: "Generalisation",
			Columns: []string{"Run", "Samples", "Training error", "Test error", "Gap", "Standard error", "Bound on ℜ", "Bound on the gap"},
			Note:    "Errors are relative L2. ℜ is the Rademacher complexity, and the gap's bound is for 95% confidence. A number in brackets is the formula outside its assumptions."}
		verdicts := kernelkit.Table{Title: "What the theorems say", Columns: []string{"Run", "Verdict"}}
		for _, g := range all {
			if g.Run() == nil {
				return nil, errNoGeneralisation
			}
			name, complexity, gap := catalogue.Title(g.Run().Experiment), "none", "none"
			if c := g.Class; c != nil {
				form := "NO"
				if c.Sequential {
					form = "sNO"
				}
				constants.Add(name, form, c.L, c.Cd, c.Cw, c.Ck, c.Cbeta, c.Csigma, c.Ca, c.Rho, math.Pow(10, g.Bound.LogGrowth))
				complexity, gap = powerOfTen(g.Bound.LogRademacher), powerOfTen(g.Bound.LogGap)
				if len(g.Broken) > 0 {
					complexity, gap = "("+complexity+")", "("+gap+")"
				}
			}
			gaps.Add(name, g.Samples, g.TrainError, g.TrainError+g.Gap, g.Gap, g.StandardError, complexity, gap)
			verdicts.Add(name, verdict(g))
		}
		switch {
		case len(all) == 0:
			return nil, errNoGeneralisation
		case len(constants.Rows) == 0:
			return []kernelkit.Table{gaps, verdicts}, nil
		}
		return []kernelkit.Table{constants, gaps, verdicts}, nil
	}
}

var errNoGeneralisation = errors.New("there is no gap to show: make one with MeasureGeneralisation")

func verdict(g Generalisation) string {
	reasons := "the model has " + strings.Join(g.Broken, "; ") + "."
	if g.Class == nil {
		return "No theorem covers it: " + reasons
	}
	corollary := "Corollary 4.7"
	if g.Class.Sequential {
		corollary = "Corollary 4.8"
	}
	text := corollary + " applies, if the samples are independent and unseen ones respect C_a and ρ."
	if len(g.Broken) > 0 {
		text = corollary + " does not apply: " + reasons
	}
	if g.Bound.LogGap >= 0 {
		// The term 2ℜ alone falls to 1 at this many samples.
		needed := math.Log10(float64(g.Samples)) + (g.Class.Doubling+1)*max(math.Log10(2)+g.Bound.LogRademacher, 0)
		text += fmt.Sprintf(" The bound is vacuous: it exceeds 1, the error of predicting zero, and needs at least %s samples to fall below that.", powerOfTen(needed))
	}
	if g.Class.Cw > 1 || g.Class.Csigma > 1 {
		text += " Corollary 4.9, which favours the sNO, needs C_w ≤ 1 and C_σ ≤ 1, and does not apply."
	}
	return text
}

// powerOfTen writes 10^log with two digits, even beyond the range of a float64.
func powerOfTen(log float64) string {
	exponent := math.Floor(log - math.Log10(0.995)) // 9.95 rounds up to the next power
	return fmt.Sprintf("%.1fe%d", math.Pow(10, log-exponent), int(exponent))
}
