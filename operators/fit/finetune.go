package fit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/dataset"
)

// Continue is [Start] for a network that was trained before, on these samples or others. It keeps the weights and the scales of the data,
// so it leaves out the steps in closed form with which a staged model begins. The network changes as it trains.
func Continue(network *Network, recipe Recipe, train dataset.Source, seed uint64) (*Trainer, error) {
	found, err := network.survey(train)
	if err != nil {
		return nil, err
	}
	t, err := found.trainer(network, recipe, train, seed)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(t.segments, func(seg segment) bool { return seg.prepare == nil })
	if first < 0 {
		return nil, fmt.Errorf("%s is fitted in closed form, so it has no steps to go on with: fit it afresh", network.name())
	}
	t.segments = t.segments[first:]
	return t, nil
}

// Freeze keeps weights as they are. A pattern names a weight or a scope of them, such as "lift" or "block/0", and
// may have the wildcards of [path.Match], as "block/[01]" and "block/*/spectral" do. Call it before the first step.
func (t *Trainer) Freeze(patterns ...string) error {
	if len(patterns) == 0 {
		return nil
	}
	names, err := t.network.Trained()
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, func(name string) bool { return within(name, pattern) }) {
			return fmt.Errorf("cannot freeze %q: %s has no such weight, only those under %s", pattern, t.network.name(), strings.Join(scopesOf(names), ", "))
		}
	}
	if t.frozen = slices.Clone(patterns); !slices.ContainsFunc(names, t.moves) {
		return fmt.Errorf("freezing %s leaves %s no weight to train", strings.Join(patterns, ", "), t.network.name())
	}
	return nil
}

func within(name, pattern string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if matches, _ := path.Match(strings.Trim(pattern, "/ "), name); matches {
			return true
		}
	}
	return false
}

// scopesOf is the first two levels of sorted names.
func scopesOf(names []string) (scopes []string) {
	for _, name := range names {
		parts := strings.Split(name, "/")
		scopes = append(scopes, strings.Join(parts[:min(2, max(len(parts)-1, 1))], "/"))
	}
	return slices.Compact(scopes)
}

func (t *Trainer) moves(name string) bool {
	return !slices.ContainsFunc(t.frozen, func(pattern string) bool { return within(name, pattern) })
}

// unfrozen keeps the weights that move.
func (t *Trainer) unfrozen(names []string, weights []*graph.Node) (moving []string, values []*graph.Node) {
	for i, name := range names {
		if t.moves(name) {
			moving, values = append(moving, name), append(values, weights[i])
		}
	}
	return moving, values
}
