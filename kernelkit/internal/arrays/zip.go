package arrays

import (
	"archive/zip"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

const (
	// maxInflation is the most that deflate can expand its input.
	maxInflation = 1032
	// smallEntry is the size up to which going through a whole entry again costs little.
	smallEntry = 1 << 20
)

// archive reads zip entries at any offset. Of compressed ones it follows one at a time.
type archive struct {
	*zip.Reader
	content *io.SectionReader

	mutex    sync.Mutex
	current  *zip.File
	stream   io.ReadCloser
	position int64    // of stream
	spool    *os.File // all of current, once it has been asked to go back
}

// values returns an entry's bytes, of which the first header are not the array's.
func (a *archive) values(entry *zip.File, header int64) (io.ReaderAt, medium, error) {
	size := entry.UncompressedSize64
	if entry.CompressedSize64 > uint64(a.content.Size()) || size/maxInflation > entry.CompressedSize64 ||
		entry.Method == zip.Store && size != entry.CompressedSize64 {
		return nil, 0, fmt.Errorf("it claims %d bytes, which a file of %d cannot hold", size, a.content.Size())
	}
	c := &checked{size: int64(size), header: header, served: header, want: entry.CRC32}
	if entry.Method != zip.Store {
		c.file = inflated{a, entry}
		return c, inflation, nil
	}
	offset, err := entry.DataOffset()
	c.file = io.NewSectionReader(a.content, offset, c.size)
	return c, plainFile, err
}

// forget drops the current entry.
func (a *archive) forget() {
	if a.stream != nil {
		_ = a.stream.Close()
	}
	_ = a.spool.Close()
	a.current, a.stream, a.position, a.spool = nil, nil, 0, nil
}

func (a *archive) close() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.forget()
}

// inflated is a compressed entry. Rising reads inflate it once, and a read that goes far back spools it.
type inflated struct {
	*archive
	entry *zip.File
}

func (z inflated) ReadAt(into []byte, offset int64) (n int, err error) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	defer func() {
		if err != nil {
			z.forget()
		}
	}()
	if z.current != z.entry || z.spool == nil && offset < z.position {
		goesFarBack := z.current == z.entry && z.position > smallEntry
		z.forget()
		z.current = z.entry
		if z.stream, err = z.entry.Open(); err == nil && goesFarBack {
			if z.spool, err = newSpool(); err == nil {
				_, err = io.Copy(z.spool, z.stream) // zip checks its checksum at the end
			}
		}
		if err != nil {
			return 0, err
		}
	}
	if z.spool != nil {
		return z.spool.ReadAt(into, offset)
	}
	if _, err := io.CopyN(io.Discard, z.stream, offset-z.position); err != nil {
		return 0, err
	}
	z.position = offset + int64(len(into))
	return io.ReadFull(z.stream, into)
}

// checked compares an entry with its checksum once it has given as many bytes as it has, or at
// once if it is small. Reads in the file's order are summed as they pass, so need no second pass.
type checked struct {
	file         io.ReaderAt
	size, header int64
	want         uint32 // 0 if the writer gave none

	mutex          sync.Mutex
	served, summed int64
	sum            uint32
	err            error
}

func (c *checked) ReadAt(into []byte, offset int64) (int, error) {
	c.mutex.Lock()
	c.sumUpTo(c.header)
	c.mutex.Unlock()
	if err := readAt(c.file, into, int(offset)); err != nil {
		return 0, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if offset == c.summed {
		c.add(into)
	}
	if c.served += int64(len(into)); c.served >= c.size || c.size <= smallEntry {
		if c.sumUpTo(c.size); c.sum != c.want && c.want != 0 {
			c.err = cmp.Or(c.err, zip.ErrChecksum)
		}
	}
	return len(into), c.err
}

func (c *checked) add(next []byte) {
	c.sum, c.summed = crc32.Update(c.sum, crc32.IEEETable, next), c.summed+int64(len(next))
}

func (c *checked) sumUpTo(end int64) {
	window := make([]byte, max(0, min(end-c.summed, windowBytes)))
	for c.summed < end && c.err == nil {
		next := window[:min(end-c.summed, windowBytes)]
		c.err = readAt(c.file, next, int(c.summed))
		c.add(next)
	}
}
