package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/device"
)

const (
	streamSteps = 200
	// streamAside is the number of samples for validation, and for the test. A tenth would take longer than the steps.
	streamAside = 64
	// heldRoom is the memory that the held side must have, over the data's size: enough to measure a missed target.
	heldRoom = 1.75
)

// The sides of a row of the kind stream.
const (
	streamed = "streamed"
	uncached = "uncached"
	held     = "held"
)

func init() {
	register(kind{name: "stream", order: 70, onRequest: true, rows: []row{streamRow(8e9), streamRow(1e9)}})
}

func streamRow(bytes int64) row {
	return row{
		name:  fmt.Sprintf("Training on %d GB of %[2]dx%[2]d fields, from disk and from memory", bytes/1e9, fieldSide),
		size:  fieldSide * fieldSide,
		train: trainOnFields,
		compare: func(ctx context.Context, o Options, r row) (Result, error) {
			return compareFeeds(ctx, o, r, int((bytes+pairBytes-1)/pairBytes))
		},
	}
}

// compareFeeds writes so many pairs of fields, and has each side train on them, one after another.
func compareFeeds(ctx context.Context, o Options, r row, pairs int) (Result, error) {
	if o.Beside != nil {
		return Result{}, errors.New("the sides of this row are all this binary: leave out --beside")
	}
	size := int64(pairs) * pairBytes
	folder, release, err := claimScratch(2*size + size/8) // the files, one store's copy, and a margin
	if err != nil {
		return Result{}, err
	}
	defer release()
	_, _ = fmt.Fprintf(o.Progress, "%s\n  writing the files; training:", r.name)
	defer func() { _, _ = fmt.Fprintln(o.Progress) }()
	if err := writeFields(ctx, folder, pairs); err != nil {
		return Result{}, err
	}
	report := &Stream{DataBytes: size, Sides: map[string]Feed{}, Skipped: map[string]string{}}
	var result Result
	for _, name := range []string{streamed, uncached, held} {
		if reason := whySkip(name, size, availableMemory()); reason != "" {
			report.Skipped[name] = reason
			continue
		}
		_, _ = fmt.Fprint(o.Progress, " ", name)
		s, err := feedOnce(ctx, o, r, name, folder)
		if err != nil {
			return result, err
		}
		if report.add(s); name == streamed {
			result = newResult(r, o.Threads, s, nil)
			result.Seconds, result.Tries, result.Stream = s.best.StepSeconds, 1, report
		}
	}
	return result, nil
}

// whySkip is empty for a side that this machine can run.
func whySkip(side string, size int64, memory uint64) string {
	switch need := uint64(heldRoom * float64(size)); {
	case side == uncached && !canEvict:
		return "only on Linux can it keep files out of the page cache"
	case side == held && memory < need:
		return fmt.Sprintf("it needs %s of memory, and %s is available", humanize.Bytes(need), humanize.Bytes(memory))
	}
	return ""
}

// feedOnce trains in a new process, with a new store, as the sides' runs have one id.
func feedOnce(ctx context.Context, o Options, r row, name, folder string) (*side, error) {
	variables, err := sharedVariables(o.Threads)
	if err != nil {
		return nil, err
	}
	own, hold := filepath.Join(folder, "store-"+name), ""
	defer func() { _ = os.RemoveAll(own) }()
	if name == held {
		hold = "64GB"
	}
	stopEvicting := func() error { return nil }
	if name == uncached {
		stopEvicting = keepUncached(filepath.Join(own, string(store.Dataset)))
	}
	s := &side{name: name, command: slices.Concat(o.Worker, []string{r.name, folder})}
	s.start(ctx, ctx, append(variables, "OPLAB_STORE="+own, "OPLAB_HOLD="+hold))
	s.stop()
	return s, cmp.Or(ctx.Err(), s.failure, stopEvicting())
}

// trainOnFields types what a user would. The environment names the store, and what is held.
func trainOnFields(folder string, oplab Command) (outcome, error) {
	var trained struct {
		Run               string
		TestError         *float64 `json:"test_error"`
		Parameters, Steps int
		Seconds           float64
	}
	err := oplab(&trained, "train", "--preset", "quick", "--inputs", filepath.Join(folder, inputsFile), "--targets", filepath.Join(folder, targetsFile),
		"--steps", fmt.Sprint(streamSteps), "--validation", fmt.Sprint(streamAside), "--test", fmt.Sprint(streamAside))
	if err != nil {
		return outcome{}, err
	}
	weights, err := hashOfWeights(trained.Run)
	if err != nil {
		return outcome{}, err
	}
	d, err := device.Open()
	if err != nil {
		return outcome{}, err
	}
	return outcome{Accuracy: trained.TestError, Parameters: trained.Parameters, Steps: trained.Steps,
		StepSeconds: trained.Seconds, Weights: weights, place: placeOf(d)}, nil
}

func hashOfWeights(run string) (string, error) {
	s, err := store.Default()
	if err != nil {
		return "", err
	}
	entry, err := s.Find(run)
	if err != nil {
		return "", err
	}
	weights, err := datastore.Arrays(entry, store.WeightsFile)
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		_, _ = hash.Write(samples.Bytes(weights[name].Values))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
