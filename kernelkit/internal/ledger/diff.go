package ledger

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// Facts are what is known of a run beside its settings, in the order in which they are read.
func (r Run) Facts() (facts []setting.Leaf) {
	add := func(name string, value any) {
		if v := reflect.ValueOf(value); !v.IsZero() {
			facts = append(facts, setting.Leaf{Path: name, Value: reflect.Indirect(v).Interface()})
		}
	}
	add("your label", r.UserLabel)
	add("state", r.State)
	add("experiment", r.Experiment)
	add("preset", string(r.Preset))
	add("model", r.Model)
	add("data", r.Data)
	add("training data", r.DataLabel)
	add("steps", &r.Steps)
	if r.KeptStep != r.Steps {
		add("weights of step", &r.KeptStep)
	}
	add("parameters", r.Parameters)
	add("seconds in steps", r.Seconds)
	add("validation error", r.ValidationError)
	add("test error", r.TestError)
	if len(r.ChannelErrors) > 1 {
		add("channel errors", r.ChannelErrors)
	}
	if steps := len(r.RolloutErrors); steps > 0 {
		add(fmt.Sprint("rollout error at step ", steps), &r.RolloutErrors[steps-1])
	}
	add("warnings", strings.Join(r.Warnings, " "))
	for i, p := range r.Provenance {
		from := ""
		if i > 0 {
			from = fmt.Sprintf("process %d: ", i+1)
			add(from+"from step", &p.FromStep)
		}
		add(from+"started", p.Started)
		add(from+"device", p.Device)
		add(from+"threads", p.Threads)
		add(from+"kernels", p.Kernels)
		add(from+"system", p.System)
		for _, name := range slices.Sorted(maps.Keys(p.Versions)) {
			add(from+name+" version", p.Versions[name])
		}
	}
	return facts
}

// Text is the value of a setting or of a fact. It rounds only what was measured.
func Text(value any) string {
	switch v := value.(type) {
	case float64, []float64:
		return strings.Trim(fmt.Sprintf("%.4g", v), "[]")
	case time.Time:
		return v.Local().Format(time.DateTime)
	}
	return setting.Text(value)
}

// Difference is a setting or a fact of two runs. A run that lacks it has nil.
type Difference struct {
	Name string `json:"name"`
	A    any    `json:"a"`
	B    any    `json:"b"`
}

// Diff is whatever differs between two runs.
type Diff struct {
	A        string       `json:"a"`
	B        string       `json:"b"`
	Settings []Difference `json:"settings"`
	// Others are the labels, the data's ids, the results and the provenance.
	Others []Difference `json:"others"`
	Notes  []string     `json:"notes"`
}

// Compare gives the Diff of the runs with two ids, or their starts.
func Compare(s store.Store, a, b string) (Diff, error) {
	first, err := Show(s, a)
	if err != nil {
		return Diff{}, err
	}
	second, err := Show(s, b)
	if err != nil {
		return Diff{}, err
	}
	if first.ID == second.ID {
		return Diff{}, fmt.Errorf("%q and %q both name run %s: give two runs", a, b, first.ID)
	}
	notes := slices.Compact(append(first.Notes, second.Notes...))
	return Diff{first.ID, second.ID, differences(first.Settings, second.Settings), differences(first.Facts(), second.Facts()), notes}, nil
}

func differences(a, b []setting.Leaf) []Difference {
	found := []Difference{}
	value := func(leaf *setting.Leaf) any {
		if leaf == nil {
			return nil
		}
		return leaf.Value
	}
	for _, row := range setting.LineUp(a, b) {
		if d := (Difference{row.Path, value(row.Leaves[0]), value(row.Leaves[1])}); !reflect.DeepEqual(d.A, d.B) {
			found = append(found, d)
		}
	}
	return found
}
