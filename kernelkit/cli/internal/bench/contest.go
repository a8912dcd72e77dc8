package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// turnSeconds is how long the sides' turns last, on average.
	turnSeconds = 0.5
	// mostTries bounds a turn of very quick work.
	mostTries = 200
)

// contest warms up each side of a row, and then lets them take turns. A peer that
// fails is reported and left out. If all do, the result comes with an error.
func contest(ctx context.Context, o Options, r row, script []string) (Result, error) {
	folder, err := os.MkdirTemp("", "oplab-bench-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	first, together := "warming up", runtime.GOMAXPROCS(0)
	if r.train != nil { // a whole training is timed as it starts
		first, together, o.Rounds = "training", 1, 0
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

	ours := &side{name: "oplab", command: slices.Concat(o.Worker, []string{r.name, folder})}
	sides := []*side{ours}
	var beside *side
	if o.Beside != nil {
		beside = &side{name: o.Beside[0], command: slices.Concat(o.Beside, []string{r.name, folder})}
		sides = append(sides, beside)
	}
	var peers []*side
	for _, peer := range r.peers {
		peers = append(peers, &side{name: peer, command: slices.Concat(script, []string{peer, string(settings), folder})})
	}
	sides = append(sides, peers...)
	for _, s := range sides {
		defer s.stop()
	}
	if err := warmUp(ctx, o, sides, variables, together); err != nil {
		return Result{}, err
	}
	tries, err := takeTurns(ctx, o, sides)
	if err != nil {
		return Result{}, err
	}
	for _, s := range sides {
		s.stop()
	}
	result := newResult(r, o.Threads, ours, peers)
	result.Tries, result.Beside = tries, newBeside(ours, beside)
	var failures []error
	if len(result.PeerSeconds) == 0 {
		for _, peer := range peers {
			failures = append(failures, peer.failure)
		}
	}
	return result, errors.Join(failures...)
}

// warmUp starts our side, which is the first, and then the others on its device, so many at a time.
func warmUp(ctx context.Context, o Options, sides []*side, variables []string, together int) error {
	patience := ctx
	if o.Patience > 0 {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(ctx, o.Patience)
		defer cancel()
	}
	ours := sides[0]
	_, _ = fmt.Fprint(o.Progress, " ", ours.name)
	ours.start(ctx, ctx, variables)
	if err := cmp.Or(ctx.Err(), ours.failure); err != nil {
		return err
	}
	device := ours.best.Device
	variables = append(variables, "OPLAB_BENCH_DEVICE="+device, fmt.Sprint("OPLAB_BENCH_SECONDS=", ours.best.Seconds))
	var starting errgroup.Group
	starting.SetLimit(together)
	for _, s := range sides[1:] {
		starting.Go(func() error {
			s.start(ctx, patience, variables)
			// The first release of oplab does not name its device.
			if s.failure == nil && cmp.Or(s.best.Device, device) != device {
				s.stop()
				s.failure = fmt.Errorf("%s failed: it runs on %s, and oplab on %s", s.name, s.best.Device, device)
			}
			return nil
		})
		_, _ = fmt.Fprint(o.Progress, " ", s.name)
	}
	return cmp.Or(starting.Wait(), ctx.Err())
}

// takeTurns gives every side the same number of tries, which it returns: the quickest
// of many tries beats the quickest of few. A first try of each, which does not count, sets that number.
func takeTurns(ctx context.Context, o Options, sides []*side) (int, error) {
	if o.Rounds == 0 {
		return 1, nil
	}
	var total, working float64
	for _, s := range sides {
		if trial := s.try(1); s.failure == nil {
			total, working = total+trial.Seconds, working+1
		}
		if err := cmp.Or(ctx.Err(), sides[0].failure); err != nil {
			return 0, err
		}
	}
	tries := int(min(math.Ceil(turnSeconds*working/total), mostTries))
	_, _ = fmt.Fprint(o.Progress, "; round")
	for round := range o.Rounds {
		_, _ = fmt.Fprint(o.Progress, " ", round+1)
		for _, s := range sides {
			s.takeTurn(tries)
			if err := cmp.Or(ctx.Err(), sides[0].failure); err != nil {
				return 0, err
			}
		}
	}
	return tries * o.Rounds, nil
}
