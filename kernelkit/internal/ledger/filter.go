package ledger

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// Filter keeps the runs that meet all of its fields that are set. Case does not matter.
type Filter struct {
	// Model is a name such as "fno", or that of your own type.
	Model string
	// Experiment is a whole name, in which * stands for any text: "smooth-*".
	Experiment string
	// Label is some text in your label or in oplab's.
	Label string
	// Preset is "smoke", "quick", "long" or "paper". State is such as "finished" or "partial".
	Preset, State string
	// MaxError keeps finished runs whose test error is at most this.
	MaxError float64
	// Where are conditions on settings, with =, !=, <, <=, > or >=: "Seed=2", "Model.Width>=32", "Optimizer=soap".
	// The end of a path will do if it is unambiguous. Without a phase's number, any phase may meet it.
	Where []string
	// Sort is "date" for the oldest first, as is "", or "error" for the least test error first.
	Sort string
}

// Apply filters and sorts a store's list. Data sets and analyses stay only if it asks for no more than a label and a state.
func (f Filter) Apply(list []store.Listed) (kept []store.Listed, err error) {
	all := make([]Run, len(list))
	for i, l := range list {
		all[i] = describe(l)
	}
	if err := f.check(all); err != nil {
		return nil, err
	}
	var conditions []condition
	for _, text := range f.Where {
		c, err := parseCondition(text, all)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, c)
	}
	ofRuns := f.Model+f.Experiment+f.Preset != "" || f.MaxError > 0 || len(f.Where) > 0 || strings.EqualFold(f.Sort, "error")
	experiment := regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(cmp.Or(f.Experiment, "*"), "?")), `\*`, ".*") + "$")
	errorOf := map[string]float64{}
	for i, r := range all {
		errorOf[r.ID] = *cmp.Or(r.TestError, new(math.Inf(1)))
		if (list[i].Kind == store.Run || !ofRuns) && is(r.Model, f.Model) && is(string(r.Preset), f.Preset) && is(r.State, f.State) &&
			experiment.MatchString(r.Experiment) && strings.Contains(strings.ToLower(r.UserLabel+"\n"+r.Label), strings.ToLower(f.Label)) &&
			(f.MaxError == 0 || r.TestError != nil && *r.TestError <= f.MaxError) && !slices.ContainsFunc(conditions, func(c condition) bool { return !c.holds(r) }) {
			kept = append(kept, list[i])
		}
	}
	if strings.EqualFold(f.Sort, "error") {
		slices.SortStableFunc(kept, func(a, b store.Listed) int { return cmp.Compare(errorOf[a.ID], errorOf[b.ID]) })
	}
	return kept, nil
}

func is(value, wanted string) bool { return wanted == "" || strings.EqualFold(value, wanted) }

// check refuses a name that nothing could match, as an empty list would hide the slip.
func (f Filter) check(all []Run) error {
	models := spec.Models()
	for _, r := range all {
		if r.Model != "" && !slices.Contains(models, r.Model) {
			models = append(models, r.Model)
		}
	}
	for _, choice := range []struct {
		kind, given string
		names       []string
	}{
		{"model", f.Model, models},
		{"preset", f.Preset, []string{string(spec.Smoke), string(spec.Quick), string(spec.Long), string(spec.Paper)}},
		{"state", f.State, []string{"finished", "partial", "damaged", "newer", "unreadable"}},
		{"order", f.Sort, []string{"date", "error"}},
	} {
		if !slices.ContainsFunc(choice.names, func(name string) bool { return is(name, choice.given) }) {
			return setting.Unknown(choice.kind, choice.given, choice.names)
		}
	}
	if !(f.MaxError >= 0) {
		return fmt.Errorf("the largest error is %g: it must be above 0", f.MaxError)
	}
	return nil
}
