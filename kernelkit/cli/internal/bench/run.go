package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Options says what to time. Only Worker is required.
type Options struct {
	Kind     string    // empty means all
	Rows     []string  // keep rows whose name contains one of these; empty means all
	Peers    []string  // keep only these peers; empty means all
	Alone    bool      // time no peer, and install none
	Rounds   int       // turns that each side takes; 0 means 3
	Threads  int       // for each side; 0 means one a core
	Worker   []string  // a command line that calls Serve with two further arguments
	Progress io.Writer // nil means silence
}

// Run times the chosen rows. With an error it also returns the rows that were finished.
func Run(ctx context.Context, o Options) ([]Result, error) {
	if o.Rounds < 0 || o.Threads < 0 {
		return nil, fmt.Errorf("%d rounds on %d threads: both must be positive, or 0 for the default", o.Rounds, o.Threads)
	}
	chosen, err := choose(o)
	if err != nil {
		return nil, err
	}
	o.Rounds = cmp.Or(o.Rounds, 3)
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	scripts, err := unpackScripts()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scripts) }()

	var results []Result
	var machineRate float64
	for _, k := range chosen {
		if k.fetch != nil {
			if err := k.fetch(ctx, o.Progress); err != nil {
				return results, err
			}
		}
		var script []string
		if slices.ContainsFunc(k.rows, func(r row) bool { return len(r.peers) > 0 }) {
			if script, err = k.environment.command(ctx, o.Progress, filepath.Join(scripts, k.script)); err != nil {
				return results, err
			}
		}
		for i, r := range k.rows {
			if r.flops > 0 && machineRate == 0 {
				product, err := contest(ctx, o, largeProduct, nil)
				if err != nil {
					return results, fmt.Errorf("%s: %w", largeProduct.name, err)
				}
				machineRate = product.GFLOPS
			}
			result, err := contest(ctx, o, r, script)
			if err != nil {
				return results, fmt.Errorf("%s: %w", r.name, err)
			}
			result.Kind = k.name
			if r.flops > 0 {
				result.MachineGFLOPS, result.ProductShare = machineRate, result.GFLOPS/machineRate
			}
			if i > 0 && r.grownFrom == k.rows[i-1].name {
				result.Growth = growth(results[len(results)-1], result)
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// contest warms up each side of a row, one at a time, and then lets them take turns.
// A peer that fails is reported and left out, unless it is the last.
func contest(ctx context.Context, o Options, r row, script []string) (Result, error) {
	folder, err := os.MkdirTemp("", "oplab-bench-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	first := "warming up"
	if r.train != nil {
		first, o.Rounds = "training", 0
	}
	_, _ = fmt.Fprintf(o.Progress, "%s\n  %s:", r.name, first)
	defer func() { _, _ = fmt.Fprintln(o.Progress) }()
	if r.prepare != nil {
		if err := r.prepare(ctx, folder); err != nil {
			return Result{}, err
		}
	}
	settings, err := json.Marshal(r.settings)
	if err != nil {
		return Result{}, err
	}
	if r.oneThread {
		o.Threads = 1
	}
	variables, err := sharedVariables(o.Threads)
	if err != nil {
		return Result{}, err
	}

	sides := []*side{{name: "oplab", command: slices.Concat(o.Worker, []string{r.name, folder})}}
	for _, peer := range r.peers {
		sides = append(sides, &side{name: peer, command: slices.Concat(script, []string{peer, string(settings), folder})})
	}
	ours, peers := sides[0], sides[1:]
	for _, s := range sides {
		defer s.stop()
	}
	for round := 0; round <= o.Rounds; round++ {
		if round == 1 {
			_, _ = fmt.Fprint(o.Progress, "; round")
		}
		if round > 0 {
			_, _ = fmt.Fprint(o.Progress, " ", round)
		}
		for _, s := range sides {
			if round == 0 {
				_, _ = fmt.Fprint(o.Progress, " ", s.name)
				s.start(ctx, variables)
			} else {
				s.takeTurn()
			}
			if err := cmp.Or(ctx.Err(), ours.failure); err != nil {
				return Result{}, err
			}
		}
	}
	var failures []error
	for _, s := range sides {
		s.stop()
		if s.failure != nil {
			failures = append(failures, s.failure)
		}
	}
	if len(peers) > 0 && len(failures) == len(peers) {
		return Result{}, errors.Join(failures...)
	}
	return newResult(r, o.Threads, ours, peers), nil
}
