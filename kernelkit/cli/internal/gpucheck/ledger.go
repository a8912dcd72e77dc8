package gpucheck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
	"github.com/oplab/oplab/operators/device/disk"
)

const notReached = "not reached"

// unchecked is the reason why a check could not be made. It is no fault of the device.
type unchecked struct{ error }

// ledger keeps the report's file up to date, so that even a killed check leaves what it had.
type ledger struct {
	path     string
	progress io.Writer
	started  time.Time

	writing sync.Mutex
	report  Report
}

func newLedger(path string, progress io.Writer, findings []string) *ledger {
	l := &ledger{path: path, progress: progress, started: time.Now()}
	l.report = Report{Started: l.started.UTC().Format(time.RFC3339), Machine: map[string]string{}, Times: []bench.Result{}}
	for _, name := range findings {
		l.report.Findings = append(l.report.Findings, Finding{name, NotChecked, notReached})
	}
	return l
}

// update changes the report and writes it. Only the first and the last write need checking.
func (l *ledger) update(change func(*Report)) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	change(&l.report)
	l.report.Verdict, l.report.Seconds = verdictOn(l.report.Findings), time.Since(l.started).Seconds()
	text, err := json.MarshalIndent(l.report, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteFile(l.path, append(text, '\n'))
}

// note adds a fact about the machine, unless it is empty.
func (l *ledger) note(name, value string) {
	if value != "" {
		_ = l.update(func(r *Report) { r.Machine[name] = value })
	}
}

// record settles a finding. A check that the end of ctx cut short has not failed.
func (l *ledger) record(ctx context.Context, name, detail string, err error) {
	f := Finding{name, Passed, detail}
	switch {
	case err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()):
		f.State, f.Detail = NotChecked, context.Cause(ctx).Error()
	case errors.As(err, new(unchecked)):
		f.State, f.Detail = NotChecked, err.Error()
	case err != nil:
		f.State, f.Detail = Failed, err.Error()
	}
	_ = l.update(func(r *Report) {
		r.Findings[slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Name == name })] = f
		_, _ = fmt.Fprintf(l.progress, "%3.0f s  %s: %s\n", time.Since(l.started).Seconds(), name, f.State)
	})
}

// leave gives the reason why the remaining findings will not be reached.
func (l *ledger) leave(reason error) {
	_ = l.update(func(r *Report) {
		for i, f := range r.Findings {
			if f.Detail == notReached {
				r.Findings[i].Detail = reason.Error()
			}
		}
	})
}
