// Package bench times oplab beside its Python peers.
//
// A kind is one Go file that calls register, plus one script in peers/ that
// calls harness.serve. Each of its rows is a contest: our side and every peer
// run in a process of their own, with the same threads and allocator setting,
// and take turns.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// kind is a group of rows that share a peer script.
type kind struct {
	name        string
	order       int         // place in a run of all kinds
	environment environment // solverPeers or networkPeers
	script      string      // file name in peers/
	rows        []row       // the headline case first
	onRequest   bool        // runs only when it is named

	// fetch, if set, downloads what the rows need, even when no peer runs.
	fetch func(ctx context.Context, progress io.Writer) error
}

// row is one problem, solved by us and by each peer.
type row struct {
	name      string
	peers     []string // names that the script knows; none for a row that times only us
	settings  any      // reaches the script as JSON
	equalTime bool     // each peer trains for as long as our side took
	oneThread bool     // compare per core
	flops     float64  // in the matrix products of one run; 0 when unknown
	size      int      // tokens or pixels in a sample, padding included
	grownFrom string   // the row before it, if this is the same at a larger size

	// prepare, if set, writes files that both sides read, such as inputs and a
	// reference solution. It runs once, untimed, and folder is removed afterwards.
	prepare func(ctx context.Context, folder string) error
	// ours builds our side, untimed, in its own process.
	ours func(ctx context.Context, folder string) (workload, error)
	// train, in place of ours, makes the row a whole training, which each side does once and with no warm-up.
	train func(folder string, oplab Command) (outcome, error)
	// compare, if set, takes the place of the contest, in a row whose sides are all oplab.
	compare func(ctx context.Context, o Options, r row) (Result, error)
}

// Command runs an oplab command line with --json, and decodes what it prints into result.
type Command func(result any, args ...string) error

// workload is our side of a row.
type workload struct {
	run      func() error            // the timed work; returns only when it is complete
	accuracy func() (float64, error) // optional: the relative error of the latest run
	steps    int                     // optional: those that a solver chose
	place    place                   // the zero value is the CPU
}

var kinds []kind

// register adds a kind. Call it from init.
func register(k kind) {
	kinds = append(kinds, k)
	slices.SortStableFunc(kinds, func(a, b kind) int { return cmp.Compare(a.order, b.order) })
}

// Kinds lists the kinds' names, in the order in which they run.
func Kinds() []string {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// OnRequest lists the kinds that a run of all kinds leaves out.
func OnRequest() []string {
	var names []string
	for _, k := range kinds {
		if k.onRequest {
			names = append(names, k.name)
		}
	}
	return names
}

// choose narrows the kinds to those that o names, their rows to those whose
// name contains one of o.Rows, and the rows' peers to o.Peers.
func choose(o Options) ([]kind, error) {
	if o.Kind != "" && !slices.Contains(Kinds(), o.Kind) {
		return nil, fmt.Errorf("unknown kind %q: choose from %s", o.Kind, strings.Join(Kinds(), ", "))
	}
	var chosen []kind
	var rowNames, peerNames []string
	for _, k := range kinds {
		if o.Kind != k.name && (o.Kind != "" || k.onRequest) {
			continue
		}
		all := k.rows
		k.rows = nil
		for _, r := range all {
			rowNames = append(rowNames, r.name)
			if len(o.Rows) > 0 && !slices.ContainsFunc(o.Rows, func(part string) bool { return strings.Contains(r.name, part) }) {
				continue
			}
			peerNames = append(peerNames, r.peers...)
			r.peers = slices.DeleteFunc(slices.Clone(r.peers), func(peer string) bool {
				return o.Alone || len(o.Peers) > 0 && !slices.Contains(o.Peers, peer)
			})
			k.rows = append(k.rows, r)
		}
		if len(k.rows) > 0 {
			chosen = append(chosen, k)
		}
	}
	for _, part := range o.Rows {
		if !slices.ContainsFunc(rowNames, func(name string) bool { return strings.Contains(name, part) }) {
			return nil, fmt.Errorf("no row's name contains %q; the rows are:\n  %s", part, strings.Join(rowNames, "\n  "))
		}
	}
	slices.Sort(peerNames)
	for _, peer := range o.Peers {
		if !slices.Contains(peerNames, peer) {
			return nil, fmt.Errorf("these rows have no peer %q: choose from %q", peer, slices.Compact(peerNames))
		}
	}
	return chosen, nil
}

// Rows lists the names of the rows that Run would time.
func Rows(o Options) ([]string, error) {
	chosen, err := choose(o)
	var names []string
	for _, k := range chosen {
		for _, r := range k.rows {
			names = append(names, r.name)
		}
	}
	return names, err
}
