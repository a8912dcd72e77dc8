package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// Options says what to time. Only Worker is required.
type Options struct {
	Kind     string    // empty means all but those of OnRequest
	Rows     []string  // keep rows whose name contains one of these; empty means all
	Peers    []string  // keep only these peers; empty means all
	Alone    bool      // time no peer, and install none
	Rounds   int       // turns that each side takes; 0 means 3
	Threads  int       // for each side; 0 means one a core
	Worker   []string  // a command line that calls Serve with two further arguments
	Beside   []string  // the same for another oplab binary, which is one more side; nil means none
	Progress io.Writer // nil means silence

	// Python is an interpreter that has the peers already, so that nothing is installed.
	Python string
	// Patience is how long a row may take to warm up. A peer that is later is left out. Zero waits for all.
	Patience time.Duration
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
		script := []string{o.Python, filepath.Join(scripts, k.script)}
		if o.Python == "" && slices.ContainsFunc(k.rows, func(r row) bool { return len(r.peers) > 0 }) {
			if script, err = k.environment.command(ctx, o.Progress, script[1]); err != nil {
				return results, err
			}
		}
		for i, r := range k.rows {
			if r.flops > 0 && machineRate == 0 {
				alone := o
				alone.Beside = nil
				product, err := contest(ctx, alone, largeProduct, nil)
				if err != nil {
					return results, fmt.Errorf("%s: %w", largeProduct.name, err)
				}
				machineRate = product.GFLOPS
			}
			var result Result
			if r.compare != nil {
				result, err = r.compare(ctx, o, r)
			} else {
				result, err = contest(ctx, o, r, script)
			}
			if result.Name == "" {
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
			if err != nil { // we have a time, and no peer has
				return results, fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	return results, nil
}
