package ledger

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/setting"
)

// condition is one of a filter's Where.
type condition struct {
	paths           []string // that it is about, in the runs at hand
	operator, value string
	number          *big.Rat // exact, as seeds have more digits than a float
}

var (
	conditionForm = regexp.MustCompile(`^\s*([^=!<>\s]+)\s*(==?|!=|<=?|>=?)\s*([^=<>\s].*?)\s*$`)
	indices       = regexp.MustCompile(`\.(\d+|\*)(\.|$)`)
)

func withoutIndices(path string) string { return indices.ReplaceAllString(path, "$2") }

func parseCondition(text string, all []Run) (c condition, err error) {
	parts := conditionForm.FindStringSubmatch(text)
	if parts == nil {
		return c, fmt.Errorf("%q is no condition: write a setting, one of = != < <= > >=, and a value, such as 'Model.Width>=32', in quotes in a shell", text)
	}
	c.operator, c.value = strings.Replace(parts[2], "==", "=", 1), parts[3]
	c.number, _ = new(big.Rat).SetString(c.value)
	var leaves []setting.Leaf
	for _, r := range all {
		leaves = append(leaves, r.Settings...)
	}
	if len(leaves) == 0 {
		return c, nil
	}
	if leaves, err = named(parts[1], leaves); err != nil {
		return c, err
	}
	numbers := 0
	for _, leaf := range leaves {
		if _, is := leaf.Value.(json.Number); is {
			numbers++
		}
		c.paths = append(c.paths, leaf.Path)
	}
	slices.Sort(c.paths)
	c.paths = slices.Compact(c.paths)
	switch orders := !strings.HasSuffix("!=", c.operator); {
	case c.number == nil && (orders || numbers == len(leaves)):
		return c, fmt.Errorf("in %q, %s must be compared with one number", text, parts[1])
	case orders && numbers == 0:
		return c, fmt.Errorf("in %q, %s is no number but such as %q: use = or !=", text, parts[1], setting.Text(leaves[0].Value))
	}
	return c, nil
}

// named picks the leaves with a path, or else those whose path ends so.
func named(name string, leaves []setting.Leaf) (found []setting.Leaf, err error) {
	wanted := "." + strings.ToLower(strings.ReplaceAll(name, ".*", ""))
	for _, matches := range []func(path, wanted string) bool{strings.EqualFold, strings.HasSuffix} {
		var meanings []string
		for _, leaf := range leaves {
			if path := "." + strings.ToLower(leaf.Path); matches(path, wanted) || matches(withoutIndices(path), wanted) {
				found, meanings = append(found, leaf), append(meanings, withoutIndices(leaf.Path))
			}
		}
		slices.Sort(meanings)
		if meanings = slices.Compact(meanings); len(meanings) > 1 {
			return nil, fmt.Errorf("%q may mean %s: give the whole path", name, strings.Join(meanings, " or "))
		} else if len(found) > 0 {
			return found, nil
		}
	}
	return nil, fmt.Errorf("no stored run has a setting %q: `oplab runs show RUN` lists those of a run", name)
}

// holds is false for a run that lacks the setting. Of several phases any may meet it, but for != none may be equal.
func (c condition) holds(r Run) bool {
	has, met := false, false
	for _, leaf := range r.Settings {
		if slices.Contains(c.paths, leaf.Path) {
			has, met = true, met || c.meets(leaf.Value)
		}
	}
	return has && met != (c.operator == "!=")
}

// meets takes != as =.
func (c condition) meets(value any) bool {
	text := setting.Text(value)
	if _, is := value.(json.Number); is && c.number != nil {
		own, ok := new(big.Rat).SetString(text)
		return ok && strings.Contains(c.operator, []string{"<", "=", ">"}[1+own.Cmp(c.number)])
	}
	bare := strings.NewReplacer(" ", "", "[", "", "]", "").Replace
	_, isText := value.(string)
	_, short, _ := strings.Cut(text, ".") // a part without its package, or a model by its name
	return strings.HasSuffix("!=", c.operator) &&
		(strings.EqualFold(bare(text), bare(c.value)) || isText && (strings.EqualFold(short, c.value) || strings.EqualFold(modelName(text), c.value)))
}
