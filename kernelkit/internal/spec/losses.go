package spec

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/fit"
)

var losses = map[string]fit.Loss{"l2": fit.RelativeL2{}, "balanced": fit.Balanced{}, "mse": fit.MeanSquare{}, "h1": fit.H1{},
	"fractional": fit.FractionalResidual{}, "helmholtz": fit.HelmholtzResidual{}, "residual": OwnResidual{}}

// Losses lists the names that ParseLoss knows.
func Losses() []string { return slices.Sorted(maps.Keys(losses)) }

// OwnResidual stands for the residual of an experiment's problem, as that is when the experiment is trained.
type OwnResidual struct{ fit.Residual }

func (e Experiment) withResidual(loss fit.Loss) (_ fit.Loss, err error) {
	switch l := loss.(type) {
	case OwnResidual:
		if p, has := e.Problem.(interface{ Residual() (fit.Loss, error) }); has {
			return p.Residual()
		}
		return nil, fmt.Errorf("%s has no residual of its own: give the equation's settings, as in l2+fractional{Alpha=0.5,Mu=-1} or l2+helmholtz{Frequency=3}",
			setting.TypeName(e.Problem))
	case fit.Sum:
		l.Terms = slices.Clone(l.Terms)
		for i := 0; i < len(l.Terms) && err == nil; i++ {
			l.Terms[i].Loss, err = e.withResidual(l.Terms[i].Loss)
		}
		return l, err
	}
	return loss, nil
}

var (
	lossTerm    = regexp.MustCompile(`^(?:([^*{}a-df-zA-DF-Z]+)\*)?(\w+)(?:\{([^{}]*)\})?(?:\+(.+))?$`)
	lossSetting = regexp.MustCompile(`(?:\[[^\]]*\]|[^,])+`)
)

// ParseLoss reads a sum of named losses, each with an optional weight and settings: l2+0.1*helmholtz{Frequency=3,Source=[0.1,0.5]}.
func ParseLoss(text string) (fit.Loss, error) {
	var sum fit.Sum
	for rest := strings.Join(strings.Fields(text), ""); rest != "" || sum.Terms == nil; {
		parts := lossTerm.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("the loss is %q: write it like h1, l2+0.1*h1 or l2+helmholtz{Frequency=3}", text)
		}
		term := fit.Term{Loss: losses[strings.ToLower(parts[2])]}
		if term.Loss == nil {
			return nil, setting.Unknown("loss", parts[2], Losses())
		}
		if parts[1] != "" {
			if term.Weight, _ = strconv.ParseFloat(parts[1], 64); !(term.Weight > 0 && term.Weight < math.MaxFloat32) {
				return nil, fmt.Errorf("the weight of %s is %q: it must be a number above 0", parts[2], parts[1])
			}
		}
		for _, assignment := range lossSetting.FindAllString(parts[3], -1) {
			name, value, _ := strings.Cut(assignment, "=")
			if err := setting.Set(&term.Loss, name, value); err != nil {
				return nil, fmt.Errorf("in the loss %s, cannot set %s: %w", parts[2], assignment, err)
			}
		}
		sum.Terms, rest = append(sum.Terms, term), parts[4]
	}
	if len(sum.Terms) == 1 && sum.Terms[0].Weight == 0 {
		return sum.Terms[0].Loss, nil
	}
	return sum, nil
}
