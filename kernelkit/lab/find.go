package lab

import (
	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/ledger"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/views"
)

// Filter chooses stored runs, as the flags of `oplab runs` do. Its zero value keeps all.
type Filter = ledger.Filter

// StoredRun is a run's labels, settings, errors and provenance, finished or not. [Open] takes its ID.
type StoredRun = ledger.Run

// Find lists the stored runs that a filter keeps.
//
//	best := kernelkit.Must(lab.Find(lab.Filter{Model: "fno", Where: []string{"Width>=32"}, Sort: "error"}))[0]
func Find(f Filter) ([]StoredRun, error) { return Store("").Find(f) }

// Find is the function [Find] in this store.
func (s Store) Find(f Filter) ([]StoredRun, error) {
	return within(s, func(at store.Store) ([]StoredRun, error) { return ledger.Find(at, f) })
}

// Runs is [Find] as a table.
func Runs(f Filter) kernelkit.View {
	return func() (any, error) { found, err := Find(f); return views.StoredRuns(found), err }
}

// Describe shows a stored run's data, errors, warnings, provenance and every setting, given the start of its id.
func Describe(id string) kernelkit.View {
	return func() (any, error) {
		run, err := within("", func(at store.Store) (StoredRun, error) { return ledger.Show(at, id) })
		return views.StoredRun(run), err
	}
}

// Diff shows whatever differs between two stored runs: settings, seed, data, results and provenance.
func Diff(a, b string) kernelkit.View {
	return func() (any, error) {
		diff, err := within("", func(at store.Store) (ledger.Diff, error) { return ledger.Compare(at, a, b) })
		return views.RunDiff(diff), err
	}
}

// Label gives a stored run a line of your own to find it by, or with "" removes it. Its id stays.
func Label(id, text string) error { return Store("").Label(id, text) }

// Label is the function [Label] in this store.
func (s Store) Label(id, text string) error {
	_, err := within(s, func(at store.Store) (*store.Entry, error) { return at.Label(id, text) })
	return err
}

func within[T any](s Store, work func(store.Store) (T, error)) (none T, err error) {
	at, err := store.At(string(s))
	if err != nil {
		return none, err
	}
	return work(at)
}
