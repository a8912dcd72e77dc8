//go:build !(linux && amd64)

package tiles

import (
	"errors"
	"unsafe"
)

// Sets is empty on this platform.
func Sets() []string { return nil }

// Register has nothing to give on this platform.
func Register(unsafe.Pointer, string, string) error { return errors.ErrUnsupported }
