package lab

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/oplab/oplab/kernelkit/experiment"
)

// Recorded is a comparison that was trained earlier: one of [experiment.Records],
// or a .json file that a comparison saved. It trains nothing. Its views say that
// they come from a record, and whether built-in settings have changed since.
func Recorded(name string) (Comparison, error) {
	record, err := experiment.ReadRecord(name)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Record: record, origin: "from the record " + filepath.Base(name)}
	if outdated(record) {
		c.origin += ", of earlier settings"
	}
	return c, nil
}

// outdated reports whether a built-in record holds a run that its set no longer describes.
func outdated(record experiment.Record) bool {
	runs, err := recordRuns(record.Name)
	if err != nil {
		return false
	}
	current := map[string]bool{}
	for _, v := range runs {
		if key, err := keyOf(v.Experiment); err == nil {
			current[key.ID] = true
		}
	}
	return slices.ContainsFunc(record.Results, func(r experiment.Result) bool { return r.Failure == "" && !current[r.Run] })
}

func recordRuns(name string) ([]experiment.Variant, error) {
	variants, seeds, err := experiment.RecordVariants(name)
	if err != nil {
		return nil, err
	}
	return withSeeds(variants, seeds)
}

// Regenerate makes one of [experiment.Records] afresh, as `oplab records` does.
// It trains the runs that the store lacks, or with storedOnly notes them as missing.
func Regenerate(ctx context.Context, name string, storedOnly bool) (Comparison, error) {
	runs, err := recordRuns(name)
	if err != nil {
		return Comparison{}, err
	}
	c, err := compare(ctx, runs, func(e experiment.Experiment) (*Run, error) {
		if storedOnly {
			return storedRun(e)
		}
		return train(ctx, e, false)
	})
	c.Name, c.Command = name, fmt.Sprint("oplab records ", name)
	if err == nil && name == picturedRecord {
		err = c.keepFields(ctx, runs)
	}
	return c, err
}

func storedRun(e experiment.Experiment) (*Run, error) {
	_, _, entry, err := lookUp(e)
	if err != nil {
		return nil, err
	}
	if !entry.Finished() {
		return nil, errors.New("not trained")
	}
	return newRun(e, entry)
}
