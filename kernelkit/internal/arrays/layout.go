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
	// maxFileBytes keeps sizes exact in a float64.
	maxFileBytes = 1 << 52
)

// sizeLimit is the most bytes that one read may take: no more than the machine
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
func (l layout) size() (int64, error) { return l.sizeWithin(0) }

// sizeWithin is like size, but lets an array exceed memory if it has room in a file.
func (l layout) sizeWithin(room int64) (int64, error) {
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
	if bytes > max(sizeLimit(), float64(min(room, maxFileBytes))) {
		return 0, fmt.Errorf("%s values of %s would take %.4g GiB, and the limit on this machine is %.4g GiB: "+
			"if the file is sound, take a slice such as [:100], or save fewer samples", FormatShape(l.shape), l.dtype, bytes/(1<<30), sizeLimit()/(1<<30))
	}
	if slices.Contains(l.shape, 0) {
		return 0, nil
	}
	return int64(bytes), nil
}

// fits checks that the array fills exactly the bytes that the file has for it.
func (l layout) fits(available int64) error {
	size, err := l.sizeWithin(available)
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

// read takes a row-major array from a stream.
func (l layout) read(r io.Reader) (Array, error) {
	size, err := l.size()
	if err != nil {
		return Array{}, err
	}
	raw := make([]byte, size)
	if _, err := io.ReadFull(r, raw); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Array{}, errCutShort
	} else if err != nil {
		return Array{}, err
	}
	return l.decode(raw, l.shape), nil
}

// decode takes over row-major elements of l's type and byte order.
func (l layout) decode(raw []byte, shape []int) Array {
	if l.bigEndian {
		for part := range slices.Chunk(raw, l.dtype.partSize()) {
			slices.Reverse(part)
		}
	}
	a := Array{Shape: shape}
	a.dtype, a.raw = l.dtype.normalized(raw)
	return a
}
