package runs

import (
	"context"
	"fmt"
	"os"
	"strconv"
)

type devicesKey struct{}

// OnDevices has runs that train under the context split each batch over so many devices.
func OnDevices(ctx context.Context, count int) context.Context {
	return context.WithValue(ctx, devicesKey{}, count)
}

// Devices is the count of OnDevices, or else OPLAB_DEVICES, or else 1.
func Devices(ctx context.Context) (int, error) {
	if count, ok := ctx.Value(devicesKey{}).(int); ok {
		if count < 1 {
			return 0, fmt.Errorf("a run cannot use %d devices: the number must be 1 or more", count)
		}
		return count, nil
	}
	text := os.Getenv("OPLAB_DEVICES")
	if text == "" {
		return 1, nil
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("OPLAB_DEVICES is %q: it is the number of devices that share each batch, 1 or more", text)
	}
	return count, nil
}
