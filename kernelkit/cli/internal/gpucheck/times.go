package gpucheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
)

// timedRows are the headline of each kind of network, and a model so small that it waits on the host.
var timedRows = []string{
	"FNO training, batch 16, 73x73",
	"thesis transformer training, batch 32, n = 201",
	"sFNO+eps v1 training, batch 8, 73x73",
	"small transformer training, batch 8, n = 201",
}

func timeFinding(row string) string { return "time: " + row }

// timeSteps runs the benchmarks beside the frameworks that p has. The rows share the time that is left.
func (c checker) timeSteps(ctx context.Context, p python) {
	var peers []string
	if p.Torch != "" {
		peers = append(peers, bench.Twins("pytorch")...)
	}
	if p.JAX != "" {
		peers = append(peers, bench.Twins("jax")...)
	}
	end, _ := ctx.Deadline()
	for i, row := range c.timed {
		share := time.Until(end) / time.Duration(len(c.timed)-i)
		results, err := bench.Run(ctx, bench.Options{
			Rows: []string{row}, Peers: peers, Alone: peers == nil, Python: p.Path, Worker: c.BenchWorker,
			Patience: max(share*3/4-turnsTake, time.Nanosecond),
		})
		var detail string
		if len(results) > 0 {
			_ = c.update(func(r *Report) { r.Times = append(r.Times, results[0]) })
			detail, err = summary(results[0])
		}
		c.record(ctx, timeFinding(row), detail, err)
	}
}

// turnsTake is about what a row needs after its warm-up.
const turnsTake = 10 * time.Second

// summary never fails a row for being slow. A row stays unchecked if the machine has peers and none was timed.
func summary(r bench.Result) (string, error) {
	detail := fmt.Sprintf("%.3g ms", r.Seconds*1e3)
	if r.FastestPeer != "" {
		detail += fmt.Sprintf(", %.2f times the speed of %s", r.SpeedUp, r.FastestPeer)
	}
	if len(r.PeerFailures) > 0 {
		detail += "; no time for " + strings.Join(slices.Sorted(maps.Keys(r.PeerFailures)), ", ")
		if r.FastestPeer == "" {
			return "", unchecked{errors.New(detail)}
		}
	} else if r.FastestPeer == "" {
		detail += "; this Python has no peer"
	}
	return detail, nil
}
