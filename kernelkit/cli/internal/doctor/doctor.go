// Package doctor examines an installation, and changes nothing in it.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// Examine returns the state of each part.
func Examine(ctx context.Context) []setup.Finding {
	return append(append(setup.Check(ctx), examineDevice()...), examineStore())
}

func examineDevice() []setup.Finding {
	d, err := device.Open()
	if err != nil {
		return []setup.Finding{setup.NewFinding("device", "", err)}
	}
	productError, err := d.ProductError()
	if err == nil && !(productError < 1e-5) {
		err = fmt.Errorf("a float32 product has the relative error %.1e, where 1e-7 is usual, which limits every model's accuracy: "+
			"on a GPU set NVIDIA_TF32_OVERRIDE=0", productError)
	}
	scratch, scratchErr := d.CheckScratch()
	notice, gradientsErr := fit.CheckBackend(d.Backend)
	_, versionsErr := fit.New(d.Backend, operators.Mean{}, dataset.Set{Inputs: dataset.Zeros(1, 2, 1), Targets: dataset.Zeros(1, 2, 1)}, 0) // tracing checks GoMLX's version
	return []setup.Finding{
		setup.NewFinding("device", d.Description, nil),
		setup.NewFinding("plugin", d.Plugin, nil),
		setup.NewFinding("precision", fmt.Sprintf("a float32 product has the relative error %.1e", productError), err),
		setup.NewFinding("kernels", d.Kernels(), nil),
		setup.NewFinding("scratch", scratch, scratchErr),
		setup.NewFinding("versions", cmp.Or(notice, "GoMLX and the plugin's PJRT are the tested ones"), cmp.Or(versionsErr, gradientsErr)),
	}
}

func examineStore() setup.Finding {
	s, err := store.Default()
	var entries []store.Listed
	if err == nil {
		entries, err = s.List()
	}
	if err == nil {
		err = writable(s.Dir)
	}
	return setup.NewFinding("store", fmt.Sprintf("%s (entries: %d)", s.Dir, len(entries)), err)
}

// writable tries dir or, as the store is made on first use, the nearest folder above it.
func writable(dir string) error {
	probe, err := os.MkdirTemp(dir, ".probe-")
	switch {
	case err == nil:
		return os.Remove(probe)
	case errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir):
		return writable(filepath.Dir(dir))
	}
	return fmt.Errorf("%w: set OPLAB_STORE to a folder that you can write to", err)
}
