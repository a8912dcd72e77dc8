package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Grid has a list of values for each of some settings, named as for Experiment.With.
type Grid map[string][]any

// shortSettings are applied in this order, before any path: a model brings its own recipe, and an optimizer its own rate.
var shortSettings = []string{"model", "Model", "optimizer", "width", "rate", "steps", "loss", "horizon", "history", "samples", "seed"}

// mostRuns bounds a sweep or a comparison.
const mostRuns = 100_000

// CheckRuns refuses too many runs at once, before any is listed.
func CheckRuns(count float64) error {
	if count > mostRuns {
		return fmt.Errorf("that makes %.0f runs, and the limit is %d: give fewer values or seeds, or sweep them in parts", count, mostRuns)
	}
	return nil
}

// Vary gives a variant for every combination of the grid's values.
func (e Experiment) Vary(grid Grid) []Variant {
	rank := func(setting string) int { return slices.Index(append(shortSettings, setting), setting) }
	combinations := 1.0
	for _, values := range grid {
		combinations *= float64(len(values))
	}
	if err := CheckRuns(combinations); err != nil {
		return []Variant{{Experiment: e.Fail(err)}}
	}
	variants := []Variant{{Experiment: e.Copy()}}
	for _, setting := range slices.SortedFunc(maps.Keys(grid), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) }) {
		if len(grid[setting]) == 0 {
			e.fault = cmp.Or(e.fault, fmt.Errorf("the grid has no values for %s: give some, or leave it out", setting))
			return []Variant{{Experiment: e}}
		}
		var next []Variant
		for _, v := range variants {
			next = append(next, v.vary(setting, grid[setting])...)
		}
		variants = next
	}
	for i, v := range variants {
		variants[i].Label = ModelName(v.Experiment.Model) + v.Label
	}
	return variants
}

func (v Variant) vary(setting string, values []any) (variants []Variant) {
	ofData := setting == "samples" || strings.EqualFold(setting, "history") || strings.EqualFold(setting, "labelled") || strings.HasPrefix(setting, "Problem")
	if IsBaseline(v.Experiment.Model) && !ofData && !strings.EqualFold(setting, "model") {
		return []Variant{v}
	}
	for _, value := range values {
		label := v.Label
		if len(values) > 1 && !slices.Contains([]string{"model", "seed", "Seed"}, setting) {
			label += fmt.Sprintf(" %s=%v", setting, value)
		}
		variants = append(variants, Variant{label, v.Experiment.With(setting, value)})
	}
	return variants
}
