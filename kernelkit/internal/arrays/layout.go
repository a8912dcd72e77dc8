package arrays

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"
)

const (
	maxRank       = 32
	maxArrayBytes = 256 << 30
)

// sizeLimit is the most bytes that one array may take: no more than the machine
// has, where the system says, as Go cannot recover from a failed allocation.
var sizeLimit = sync.OnceValue(func() float64 {
	var kib float64
	text, _ := os.ReadFile("/proc/meminfo")
	if _, err := fmt.Sscanf(string(text), "MemTotal: %f", &kib); err != nil {
		return maxArrayBytes
	}
	return min(1024*kib, maxArrayBytes)
})

// layout is what a file claims about one array's bytes.
type layout struct {
	shape       []int
	dtype       dtype
	bigEndian   bool
	columnMajor bool
}

// size returns the array's bytes, or an error if it is beyond the limits.
func (l layout) size() (int64, error) {
	if len(l.shape) > maxRank {
		return 0, fmt.Errorf("it has %d axes, and the limit is %d", len(l.shape), maxRank)
	}
	// An axis of length 0 counts as 1, so that it cannot hide an absurd one.
	bytes := float64(l.dtype.size)
	for _, n := range l.shape {
		if n < 0 {
			return 0, fmt.Errorf("its shape %v has a negative length", l.shape)
		}
		bytes *= math.Max(float64(n), 1)
	}
	if bytes > sizeLimit() {
		return 0, fmt.Errorf("%s values of %s would take %.4g GiB, and the limit on this machine is %.4g GiB: "+
			"if the file is sound, save fewer samples", FormatShape(l.shape), l.dtype, bytes/(1<<30), sizeLimit()/(1<<30))
	}
	if slices.Contains(l.shape, 0) {
		return 0, nil
	}
	return int64(bytes), nil
}

// fits checks that the array fills exactly the bytes that the file has for it.
func (l layout) fits(available int64) error {
	size, err := l.size()
	switch {
	case err != nil:
		return err
	case size > available:
		return fmt.Errorf("it is cut short: %s values of %s need %d bytes, and it has %d; copy or save it again", FormatShape(l.shape), l.dtype, size, available)
	case size < available:
		return fmt.Errorf("%d bytes follow its %s values of %s: save one array to a file, or several with np.savez", available-size, FormatShape(l.shape), l.dtype)
	}
	return nil
}

func (l layout) read(r io.Reader) (Array, error) {
	size, err := l.size()
	if err != nil {
		return Array{}, err
	}
	raw := make([]byte, size)
	if _, err := io.ReadFull(r, raw); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Array{}, errors.New("it is cut short: copy or save it again")
	} else if err != nil {
		return Array{}, err
	}
	if l.bigEndian {
		for part := range slices.Chunk(raw, l.dtype.partSize()) {
			slices.Reverse(part)
		}
	}
	if l.columnMajor && len(l.shape) > 1 && size > 0 {
		raw = toRowMajor(raw, l.shape, l.dtype.size)
	}
	a := Array{Shape: l.shape}
	a.dtype, a.raw = l.dtype.normalized(raw)
	return a, nil
}

// toRowMajor reorders elements whose first index varies fastest.
func toRowMajor(raw []byte, shape []int, size int) []byte {
	out := make([]byte, 0, len(raw))
	var walk func(axis, offset, stride int)
	walk = func(axis, offset, stride int) {
		for range shape[axis] {
			if axis == len(shape)-1 {
				out = append(out, raw[offset:offset+size]...)
			} else {
				walk(axis+1, offset, stride*shape[axis])
			}
			offset += stride
		}
	}
	walk(0, 0, size)
	return out
}
