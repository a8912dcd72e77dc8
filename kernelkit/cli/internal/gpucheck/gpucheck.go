// Package gpucheck tests oplab on a GPU and times it there, for `oplab doctor --gpu-check`.
//
// It needs no Go and no network. Every use of XLA is in a worker process, so a crash
// costs one finding, and the deadline holds even if the device hangs.
package gpucheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options says how to run the check. All but Progress are required.
type Options struct {
	Out         string        // the report's file, which is rewritten as findings come
	Deadline    time.Duration // for the whole check
	Worker      []string      // a command line that calls Serve with further arguments
	BenchWorker []string      // the same for bench.Serve
	Progress    io.Writer     // nil means silence
}

// plan is what a check covers.
type plan struct {
	models   []modelCase
	resumes  []resumeCase
	timed    []string // rows of the benchmarks
	archived string   // where an archive has the CPU's values
}

// checker is a check under way.
type checker struct {
	Options
	plan
	*ledger
	folder string // for what workers pass to each other
}

var errLate = errors.New("out of time")

// Run makes the check. A fault of the device is a finding in the report, not an error.
func Run(ctx context.Context, o Options) (Report, error) {
	archived, err := besideThisProgram(referenceFile)
	if err != nil {
		return Report{}, err
	}
	return run(ctx, o, plan{models: modelCases, resumes: resumeCases, timed: timedRows, archived: archived})
}

func run(interrupt context.Context, o Options, p plan) (Report, error) {
	if o.Deadline <= 0 {
		return Report{}, fmt.Errorf("the deadline is %v: it must be positive, such as 9m", o.Deadline)
	}
	o.Progress = cmp.Or(o.Progress, io.Discard)
	ctx, cancel := context.WithTimeoutCause(interrupt, o.Deadline, errLate)
	defer cancel()
	c := checker{Options: o, plan: p, ledger: newLedger(o.Out, o.Progress, p.findings())}
	err := c.update(func(*Report) {}) // a report that cannot be written should fail now
	if err != nil {
		return Report{}, err
	}
	if c.folder, err = os.MkdirTemp("", "oplab-gpu-check-"); err != nil {
		return Report{}, err
	}
	defer func() { _ = os.RemoveAll(c.folder) }()

	python := c.surveyMachine(ctx)
	if device, ok := c.checkDevice(ctx); ok {
		selfTest, cancel := context.WithTimeoutCause(ctx, o.Deadline*6/10, errLate)
		defer cancel()
		c.selfTest(selfTest, device)
		c.timeSteps(ctx, python)
	} else {
		c.leave(cmp.Or(context.Cause(ctx), errors.New("the device did not open")))
	}
	err = c.update(func(*Report) {})
	return c.report, cmp.Or(interrupt.Err(), err)
}

// findings names everything that the plan checks, in the report's order.
func (p plan) findings() []string {
	names := []string{"device"}
	for _, probe := range probes {
		names = append(names, probe.finding())
	}
	for _, r := range p.resumes {
		names = append(names, r.finding())
	}
	for _, m := range p.models {
		names = append(names, m.finding())
	}
	for _, row := range p.timed {
		names = append(names, timeFinding(row))
	}
	return names
}

// selfTest runs several workers at once, since most of their time goes to compiling.
func (c checker) selfTest(ctx context.Context, device opened) {
	var workers errgroup.Group
	workers.SetLimit(min(max(runtime.GOMAXPROCS(0)/2, 2), 6))
	start := func(name string, check func() (string, error)) {
		workers.Go(func() error {
			detail, err := check()
			c.record(ctx, name, detail, err)
			return nil
		})
	}
	for _, probe := range probes {
		start(probe.finding(), func() (string, error) { return c.checkPrecision(ctx, probe) })
	}
	for _, r := range c.resumes {
		start(r.finding(), func() (string, error) { return c.checkResume(ctx, r) })
	}
	onCPU := c.cpuValues(device)
	for _, m := range c.models {
		start(m.finding(), func() (string, error) { return c.checkModel(ctx, m, onCPU) })
	}
	_ = workers.Wait()
}
