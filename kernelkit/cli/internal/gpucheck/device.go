package gpucheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// opened describes the device that a worker opened.
type opened struct {
	Description, Plugin, Backend string
	GPU                          bool
	// Fault is why training would refuse it.
	Fault string
}

func describe(d *device.Device) opened {
	o := opened{Description: d.Description, Plugin: d.Plugin, Backend: d.Backend.Description(), GPU: strings.HasPrefix(d.Description, "cuda")}
	if _, err := fit.CheckBackend(d.Backend); err != nil {
		o.Fault = err.Error()
	}
	return o
}

// checkDevice reports whether there is a device to go on with.
func (c checker) checkDevice(ctx context.Context) (o opened, ok bool) {
	if err := c.work(ctx, &o, nil, "device"); err != nil {
		if _, found := c.report.Machine["cards"]; !found {
			err = fmt.Errorf("%w\nnvidia-smi lists no card; to rehearse on the CPU, name a CPU plugin in OPLAB_PLUGIN", err)
		}
		c.record(ctx, "device", "", err)
		return o, false
	}
	_ = c.update(func(r *Report) { r.GPU = o.GPU })
	c.note("device", o.Description)
	c.note("plugin", o.Plugin)
	c.note("xla", o.Backend)
	detail, fault := o.Description, o.Fault
	if !o.GPU {
		detail += ": this is a rehearsal"
		if cards := c.report.Machine["cards"]; cards != "" {
			fault = cmp.Or(fault, "oplab runs on the CPU, though the machine has "+cards+
				": unset OPLAB_PLUGIN, and install JAX for CUDA in python3 or run `oplab setup --plugin cuda`")
		}
	}
	var err error
	if fault != "" {
		err = errors.New(fault)
	}
	c.record(ctx, "device", detail, err)
	return o, true
}
