// Package trained loads a run for a program that only predicts. It prints nothing, and links no figure or notebook code.
package trained

import (
	_ "github.com/oplab/oplab/kernelkit/internal/catalogue" // for the built-in parts
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/fit"
)

// Open gives the network of a finished run, by its id or the start of it, from the store in a folder,
// or from the usual one for "". Many goroutines may call its Predict at once. Parts has a value of each type
// of one's own that the run uses, such as Mine{}, with the Revision that it was trained at.
func Open(dir, id string, parts ...any) (*fit.Network, error) {
	s, err := store.At(dir)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		setting.Declare(part)
	}
	run, err := runs.Lab{Store: s, Reporter: runs.Silent{}}.Open(id)
	if err != nil {
		return nil, err
	}
	return run.Network()
}
