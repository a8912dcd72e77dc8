// Package runs trains and opens runs in a store that it is given, and keeps their analyses there.
package runs

import (
	"errors"
	"fmt"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/fit"
)

// Lab is a store, and the one who hears how work on it goes.
type Lab struct {
	Store store.Store
	Reporter
	// SaveEvery is as in fit.Options.
	SaveEvery time.Duration
}

// Reporter hears of progress.
type Reporter interface {
	Say(format string, arguments ...any)
	Progress(label string, total int) Bar
	// Training begins the report of a run's steps. Its finish is called last.
	Training(e spec.Experiment) (update func(step, steps int, history []fit.Point) error, finish func() error)
}

// Bar shows how much of some work is done.
type Bar interface {
	Set(done int)
	Done()
}

// Silent is the Reporter that tells nobody.
type Silent struct{}

func (Silent) Say(string, ...any)       {}
func (Silent) Progress(string, int) Bar { return Silent{} }
func (Silent) Set(int)                  {}
func (Silent) Done()                    {}

func (Silent) Training(spec.Experiment) (func(int, int, []fit.Point) error, func() error) {
	return func(int, int, []fit.Point) error { return nil }, func() error { return nil }
}

// Key is where an experiment's run belongs.
func Key(e spec.Experiment) (store.Key, error) {
	e, err := e.Keyed()
	if err != nil {
		return store.Key{}, err
	}
	return store.NewKey(store.Run, e)
}

// ErrNotTrained is the error of Stored for a run that is missing or partial.
var ErrNotTrained = errors.New("not trained")

// Stored is an experiment's finished run. It trains nothing.
func (l Lab) Stored(e spec.Experiment) (*Run, error) {
	key, err := Key(e)
	if err != nil {
		return nil, err
	}
	entry, err := l.Store.Get(key)
	if errors.Is(err, store.ErrNotFound) || err == nil && !entry.Finished() {
		return nil, ErrNotTrained
	} else if err != nil {
		return nil, err
	}
	run, err := l.newRun(e, entry)
	if err != nil {
		return nil, err
	}
	return run, checkGrowth(run.Info.kept(), true) // the first release finished such runs
}

// Open reads a finished run by its id, or the start of it. Its experiment has yet to be given its Origin.
func (l Lab) Open(id string) (*Run, error) {
	entry, err := l.Store.Find(id)
	if err != nil {
		return nil, err
	}
	if entry.Kind != store.Run {
		return nil, fmt.Errorf("%s is a %s, not a run: `oplab runs` lists both", entry.ID, entry.Kind)
	}
	if !entry.Finished() {
		return nil, fmt.Errorf("run %s has not finished: train its experiment again to resume it", entry.ID)
	}
	var e spec.Experiment
	if err := entry.DecodeSettings(&e); err != nil {
		return nil, err
	}
	for _, part := range setting.Parts(e) {
		if !setting.IsBuiltIn(part) && !setting.Holds(entry.Settings, part) {
			return nil, fmt.Errorf("run %s was trained with other code, or another Revision, of %s than this program has", entry.ID, setting.TypeName(part))
		}
	}
	return l.newRun(e, entry)
}
