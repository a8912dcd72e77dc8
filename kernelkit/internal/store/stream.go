package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stream is a Tensor's Data that is never held: it writes its float32 values when the file is made.
// A file has either only streams or none.
type Stream func(w io.Writer) error

// placed is a tensor's entry in the header of a safetensors file.
type placed struct {
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// encodeStreams writes the format itself, as the library wants each tensor's bytes at once.
func (tensors Tensors) encodeStreams(w io.Writer) error {
	names, header, end := slices.Sorted(maps.Keys(tensors)), map[string]placed{}, int64(0)
	for _, name := range names {
		size := int64(4)
		for _, n := range tensors[name].Shape {
			size *= int64(n)
		}
		header[name], end = placed{"F32", tensors[name].Shape, [2]int64{end, end + size}}, end+size
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	text = append(text, strings.Repeat(" ", 7-(len(text)+7)%8)...)
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)); err != nil {
		return err
	}
	for _, name := range names {
		stream, is := tensors[name].Data.(Stream)
		if !is {
			return fmt.Errorf("tensor %q is in a file of streams, and is not one", name)
		}
		if err := stream(w); err != nil {
			return err
		}
	}
	return nil
}

// Reader reads parts of a file's float32 tensors, from many goroutines at once. The collector closes it.
type Reader struct {
	file   *os.File
	header map[string]placed
	start  int64
}

// Open is Read for a file that may not fit in memory. It reads the file through once, for its checksum.
func (e *Entry) Open(name string) (*Reader, error) {
	file, err := e.openChecked(name, io.Discard)
	if err != nil {
		return nil, err
	}
	r, length := &Reader{file: file}, make([]byte, 8)
	if _, err = file.ReadAt(length, 0); err == nil {
		r.start = 8 + int64(binary.LittleEndian.Uint64(length))
		err = json.NewDecoder(io.NewSectionReader(file, 8, r.start-8)).Decode(&r.header)
	}
	for _, tensor := range r.header {
		if tensor.DType != "F32" {
			err = fmt.Errorf("it holds %q, not float32", tensor.DType)
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, e.ref().damaged("file %q: %v", name, err)
	}
	return r, nil
}

// openChecked copies a file to w, and leaves it open if its checksum holds.
func (e *Entry) openChecked(name string, w io.Writer) (*os.File, error) {
	listed, ok := e.Files[name]
	if !ok {
		return nil, fmt.Errorf("%s has no file %q: it has %q", e.ref(), name, e.Names())
	}
	if err := e.checkSize(listed); err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(e.Dir, listed.Path))
	if err != nil {
		return nil, e.unreadable(listed, err)
	}
	sum := crc32.NewIEEE()
	if _, err = io.CopyBuffer(io.MultiWriter(sum, w), io.LimitReader(file, listed.Size), make([]byte, min(listed.Size+1, 1<<20))); err != nil {
		err = e.unreadable(listed, err)
	} else if fmt.Sprintf("%08x", sum.Sum32()) != listed.CRC32 {
		err = e.fault("%s does not match its checksum", listed.Path)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// send checks a file as it passes to w.
func (e *Entry) send(name string, w io.Writer) error {
	file, err := e.openChecked(name, w)
	if err != nil {
		return err
	}
	return file.Close()
}

// Shapes lists the tensors.
func (r *Reader) Shapes() map[string][]int {
	shapes := map[string][]int{}
	for name, tensor := range r.header {
		shapes[name] = tensor.Shape
	}
	return shapes
}

// ReadAt fills into with a tensor's bytes, from an offset in them.
func (r *Reader) ReadAt(name string, into []byte, offset int64) error {
	span := r.header[name].Offsets
	if offset < 0 || span[0]+offset+int64(len(into)) > span[1] {
		return fmt.Errorf("%s has no bytes %d to %d of the tensor %q", r.file.Name(), offset, offset+int64(len(into)), name)
	}
	if _, err := r.file.ReadAt(into, r.start+span[0]+offset); err != nil {
		return fmt.Errorf("reading the store's %s: %w", r.file.Name(), err)
	}
	return nil
}
