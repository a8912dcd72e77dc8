package device

import (
	"fmt"

	"github.com/gomlx/go-xla/pkg/pjrt"
	"github.com/gomlx/gomlx/backends/xla"
)

// mostVirtual bounds the devices that a CPU is divided into: each takes threads, and a copy of the data.
const mostVirtual = 64

// several holds what OpenMany has opened, by count.
var several = map[int]*Device{}

// OpenMany is [Open] with a Backend that has at least count devices, for fit.Trainer.SetDevices. They are
// GPUs, or else virtual devices that share the CPU's threads. Its tensors do not mix with another backend's.
func OpenMany(count int) (*Device, error) {
	if count < 1 {
		return nil, fmt.Errorf("%d devices were asked for: the number must be 1 or more", count)
	}
	one, err := Open()
	if err != nil || count == 1 {
		return one, err
	}
	opening.Lock()
	defer opening.Unlock()
	if several[count] == nil {
		d, err := one.times(count)
		if err != nil {
			return nil, err
		}
		several[count] = d
	}
	return several[count], nil
}

func (d Device) times(count int) (*Device, error) {
	switch has := d.Backend.NumDevices(); {
	case isCUDA(d.Plugin) && count > has:
		return nil, fmt.Errorf("%d devices were asked for, but the number of GPUs in sight is %d: ask for fewer, or check CUDA_VISIBLE_DEVICES", count, has)
	case isCUDA(d.Plugin):
		d.Description = fmt.Sprintf("%d × %s", count, d.Description)
		return &d, nil
	case count > mostVirtual:
		return nil, fmt.Errorf("%d devices were asked for, but a CPU is divided into at most %d: ask for fewer", count, mostVirtual)
	}
	// A client of its own, since XLA takes a thread for each device, and one device's bits depend on the threads.
	backend, err := xla.NewWithOptions("cpu", pjrt.NamedValuesMap{"cpu_device_count": int64(count)})
	if err != nil {
		return nil, fmt.Errorf("cannot start %d virtual devices with the XLA plugin %s: %w", count, d.Plugin, err)
	}
	d.kernels = "off: they are for one device"
	d.Backend, d.Description = backend, fmt.Sprintf("%s as %d devices", d.Description, count)
	return &d, nil
}
