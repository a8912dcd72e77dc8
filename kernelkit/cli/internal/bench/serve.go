package bench

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"syscall"
	"time"
)

// Serve is our side of the named row: it builds and warms up the work, then
// takes a turn for each line of requests. peers/harness.py is its counterpart.
func Serve(ctx context.Context, name, folder string, oplab Command, requests io.Reader, replies io.Writer) error {
	r, err := findRow(name)
	if err != nil {
		return err
	}
	if r.train != nil {
		return serveOnce(func() (outcome, error) { return r.train(folder, oplab) }, requests, replies)
	}
	work, err := r.ours(ctx, folder)
	if err != nil {
		return err
	}
	if err := work.run(); err != nil {
		return err
	}
	ready := reply{outcome: outcome{Steps: work.steps, place: cmp.Or(work.place, place{Device: "cpu"})}}
	if work.accuracy != nil {
		accuracy, err := work.accuracy()
		if err != nil {
			return err
		}
		ready.Accuracy = &accuracy
	}
	encoder := json.NewEncoder(replies)
	if err := encoder.Encode(ready); err != nil {
		return err
	}
	lines := bufio.NewScanner(requests)
	for lines.Scan() {
		seconds, err := strconv.ParseFloat(lines.Text(), 64)
		if err != nil {
			return err
		}
		turn, err := repeat(work.run, seconds)
		if err != nil {
			return err
		}
		if err := encoder.Encode(turn); err != nil {
			return err
		}
	}
	return lines.Err()
}

// serveOnce trains, and stays until the requests end, so that its peak memory can be read.
func serveOnce(train func() (outcome, error), requests io.Reader, replies io.Writer) error {
	var achieved outcome
	only, err := repeat(func() (err error) {
		achieved, err = train()
		return err
	}, 0)
	if err != nil {
		return err
	}
	only.outcome = achieved
	only.Device = cmp.Or(only.Device, "cpu")
	if err := json.NewEncoder(replies).Encode(only); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, requests)
	return err
}

func findRow(name string) (row, error) {
	if name == largeProduct.name {
		return largeProduct, nil
	}
	for _, k := range kinds {
		for _, r := range k.rows {
			if r.name == name {
				return r, nil
			}
		}
	}
	return row{}, fmt.Errorf("no row is named %q", name)
}

// repeat calls run at least once, and until the given time has passed.
func repeat(run func() error, seconds float64) (reply, error) {
	quickest, runs := math.Inf(1), 0.0
	cpu, start := cpuSeconds(), time.Now()
	for runs == 0 || time.Since(start).Seconds() < seconds {
		before := time.Now()
		if err := run(); err != nil {
			return reply{}, err
		}
		quickest = min(quickest, time.Since(before).Seconds())
		runs++
	}
	return reply{Seconds: quickest, CPUSeconds: (cpuSeconds() - cpu) / runs}, nil
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
