package arrays

import (
	"context"
	"fmt"
	"io"
)

func (f *file) listInPython(_ context.Context, format string, _ io.Writer) error {
	return fmt.Errorf("the format %s is not read: save it as .npy or .npz", format)
}
