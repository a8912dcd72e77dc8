// Package ledger describes, compares and finds stored runs from their manifests alone,
// so that it serves partial runs too, and those whose parts this program lacks.
package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators"
)

// Run is what the store says of a run.
type Run struct {
	ID string `json:"id"`
	// Label is oplab's description, and UserLabel your own.
	Label     string `json:"label"`
	UserLabel string `json:"user_label"`
	// State is "finished", "partial", "damaged", "newer" or "unreadable".
	State      string      `json:"state"`
	Date       time.Time   `json:"date"`
	Experiment string      `json:"experiment"`
	Model      string      `json:"model"`
	Preset     spec.Preset `json:"preset"`
	Seed       uint64      `json:"seed"`
	// Data is the same for runs on the same data. DataLabel describes them, if the store has them in one entry.
	Data      string `json:"data"`
	DataLabel string `json:"data_label,omitempty"`
	// Steps are those made so far, and KeptStep the one whose weights the run ends with.
	Steps      int     `json:"steps"`
	KeptStep   int     `json:"kept_step"`
	Parameters int     `json:"parameters"`
	Seconds    float64 `json:"seconds"`
	// TestError is nil until the run has finished. ValidationError is that of the KeptStep, or the last one measured.
	TestError       *float64  `json:"test_error"`
	ValidationError *float64  `json:"validation_error"`
	ChannelErrors   []float64 `json:"channel_errors,omitempty"`
	RolloutErrors   []float64 `json:"rollout_errors,omitempty"`
	Warnings        []string  `json:"warnings"`
	// Notes say what is amiss with the entry, or with this account of it.
	Notes []string `json:"notes"`
	// Settings are all that decide the run, with the defaults spelt out.
	Settings []setting.Leaf `json:"settings"`
	// Provenance has an entry for each process that trained the run.
	Provenance []runs.Provenance `json:"provenance"`
}

// Show describes the run with an id, or the start of one.
func Show(s store.Store, id string) (Run, error) {
	entry, err := s.Find(id)
	if err != nil {
		return Run{}, err
	}
	if entry.Kind != store.Run {
		return Run{}, fmt.Errorf("%s is not a run, but of the kind %s: `oplab runs` lists each entry's kind", entry.ID, entry.Kind)
	}
	listed := store.Listed{Kind: entry.Kind, ID: entry.ID, Entry: entry}
	if err := entry.Check(); !errors.Is(err, store.ErrChanged) {
		listed.Err = err
	}
	return describe(listed).withData(s), nil
}

// Find describes the runs that a filter keeps.
func Find(s store.Store, f Filter) (found []Run, err error) {
	list, err := s.List()
	if err == nil {
		list, err = f.Apply(slices.DeleteFunc(list, func(l store.Listed) bool { return l.Kind != store.Run }))
	}
	for _, l := range list {
		found = append(found, describe(l).withData(s))
	}
	return found, err
}

func (r Run) withData(s store.Store) Run {
	if data, err := s.Get(store.Key{Kind: store.Dataset, ID: r.Data}); err == nil {
		r.DataLabel = data.Label
	}
	return r
}

// describe gives as much as can be read. Of another kind of entry that is its labels and its state.
func describe(l store.Listed) Run {
	r := Run{ID: l.ID, State: l.State(), Warnings: []string{}, Notes: []string{}, Provenance: []runs.Provenance{}}
	note := func(err error) {
		if err != nil {
			r.Notes = append(r.Notes, err.Error())
		}
	}
	if note(l.Err); l.Entry == nil {
		return r
	}
	if r.Label, r.UserLabel, r.Date = l.Entry.Label, l.Entry.UserLabel, l.Entry.Updated; l.Kind != store.Run {
		return r
	}
	var info runs.Info
	note(l.Entry.DecodeInfo(&info))
	r.Experiment, r.Preset, r.Data = info.Experiment, info.Preset, l.Entry.IDOf(store.Dataset, "Problem")
	r.Steps, r.Parameters, r.Seconds = info.Steps, info.Parameters, info.Progress.Seconds
	r.TestError, r.ChannelErrors, r.RolloutErrors = info.TestError, info.ChannelErrors, info.Drift.Errors
	r.KeptStep = info.KeptStep()
	for _, point := range info.Progress.History {
		if point.Step <= r.KeptStep {
			r.ValidationError = &point.Validation
		}
	}
	if r.Warnings, r.Provenance = append(r.Warnings, info.Warnings...), append(r.Provenance, info.Provenance...); info.Warning != "" {
		r.Warnings = append(r.Warnings, info.Warning)
	}
	leaves, unknown, err := setting.Spell(l.Entry.Settings, spec.Experiment{})
	if note(err); len(unknown) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("This program lacks the code of %s, so settings that were left at their defaults there are not listed.", strings.Join(unknown, " and ")))
	}
	var named struct {
		Seed  uint64
		Model struct {
			Type string `json:"$type"`
		}
	}
	note(json.Unmarshal(l.Entry.Settings, &named))
	r.Settings, r.Seed, r.Model = leaves, named.Seed, modelName(named.Model.Type)
	return r
}

// modelName is [spec.ModelName] for a type's stored name.
func modelName(stored string) string {
	for _, part := range setting.BuiltIn() {
		if model, is := part.(operators.Model); is && setting.TypeName(part) == stored {
			return spec.ModelName(model)
		}
	}
	_, name, _ := strings.Cut(stored, ".")
	return cmp.Or(name, stored)
}
