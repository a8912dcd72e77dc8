package arrays

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/oplab/oplab/kernelkit/internal/python"
)

var (
	//go:embed reader.py
	readerScript string
	//go:embed requirements.txt
	requirements string

	readerEnv = python.Env{Name: "files", Requirements: requirements}
)

// reply is a line from reader.py: a file's list, or the header of one array's bytes.
type reply struct {
	Arrays []reply
	Name   string
	Shape  []int
	Descr  string
	Error  string

	// Storage is reader.py's class of that name, and nil for an array that is loaded whole.
	Storage *struct {
		Strides, Chunk []int
		Offset         *int
		Entry          string
	}
}

// layout checks the shape as [layout.sizeWithin] does.
func (r reply) layout(room int64) (l layout, err error) {
	if r.Error != "" {
		return l, errors.New(r.Error)
	}
	l = layout{shape: r.Shape, dtype: bfloat16}
	if r.Descr != bfloat16.String() {
		if l.dtype, l.bigEndian, err = parseDType(r.Descr); err != nil {
			return l, err
		}
	}
	_, err = l.sizeWithin(room)
	return l, err
}

// reader is a running reader.py.
type reader struct {
	ctx      context.Context
	stop     func() error
	stderr   bytes.Buffer
	mutex    sync.Mutex // held from a request to the end of its reply
	requests io.Writer
	replies  *bufio.Reader
}

func startReader(ctx context.Context, format, path string, progress io.Writer) (*reader, error) {
	interpreter, err := readerEnv.Ensure(ctx, progress)
	if err != nil {
		return nil, fmt.Errorf("reading it needs Python packages, unlike .npy and .npz: %w", err)
	}
	r := &reader{ctx: ctx}
	cmd := python.Command(ctx, interpreter, "-c", readerScript, format, path)
	cmd.Env, cmd.Stderr = append(cmd.Env, "OPENBLAS_NUM_THREADS=1"), &r.stderr
	requests, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	r.requests, r.replies = requests, bufio.NewReader(stdout)
	r.stop = sync.OnceValue(func() error {
		_ = cmd.Process.Kill()
		return cmd.Wait()
	})
	return r, nil
}

func (r *reader) receive() (message reply, err error) {
	line, err := r.replies.ReadBytes('\n')
	if r.ctx.Err() != nil {
		return message, r.ctx.Err()
	}
	if err != nil {
		status := r.stop()
		said := strings.TrimSpace(r.stderr.String())
		return message, fmt.Errorf("it may be broken, as Python stopped while reading it (%v) %s", status, said[strings.LastIndexByte(said, '\n')+1:])
	}
	if err = json.Unmarshal(line, &message); err == nil && message.Error != "" {
		err = errors.New(message.Error)
	}
	return message, err
}

// fetch returns a box of the listed array with that index, or all of it for nil.
func (r *reader) fetch(index int, b box) (Array, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ranges := mapped(b, func(s series) string { return fmt.Sprintf("%d:%d:%d", s.start, s.part(s.count-1, 1).start+1, s.step) })
	_, _ = fmt.Fprintln(r.requests, index, strings.Join(ranges, " ")) // if the reader has gone, receive says why
	header, err := r.receive()
	if err != nil {
		return Array{}, err
	}
	var a Array
	l, err := header.layout(0)
	if err == nil {
		a, err = l.read(r.replies)
	}
	if err != nil {
		_ = r.stop() // or unread values would pass for the next reply
	}
	return a, cmp.Or(r.ctx.Err(), err)
}

// served is a source that reader.py reads by hyperslabs.
type served struct {
	strided // with no file, for the cost of an array that has no chunks
	reader  *reader
	index   int
	chunk   []int
}

func (s served) read(b box) (Array, error) {
	a, err := s.reader.fetch(s.index, b)
	if want := s.layout.dtype.native(); err == nil && (a.dtype != want || !slices.Equal(a.Shape, b.shape())) {
		return Array{}, fmt.Errorf("it gave %s values of %s in place of %s of %s", FormatShape(a.Shape), a.dtype, FormatShape(b.shape()), want)
	}
	return a, err
}

func (s served) cost(b box) float64 {
	if len(s.chunk) == 0 {
		return s.strided.cost(b)
	}
	cost := float64(s.layout.dtype.size)
	for axis, n := range s.chunk {
		first, last := b[axis].start, b[axis].part(b[axis].count-1, 1).start
		cost *= float64(n * min(b[axis].count, last/n-first/n+1))
	}
	return cost
}

// listInPython keeps one reader.py for as long as the file is open. It is asked for values
// only after their shape has passed the limits here, and never for those that lie plainly in the file.
func (f *file) listInPython(ctx context.Context, format string, content *io.SectionReader, progress io.Writer) (err error) {
	if f.reader, err = startReader(ctx, format, f.path, progress); err != nil {
		return err
	}
	entries := map[string]*zip.File{}
	if f.archive != nil {
		for _, entry := range f.archive.File {
			entries[entry.Name] = entry
		}
	}
	list, err := f.reader.receive()
	for i, listed := range list.Arrays {
		m, stored := member{name: listed.Name}, listed.Storage
		if stored == nil {
			m.layout, m.err = listed.layout(0)
			m.loadWhole = func() (Array, error) { return f.reader.fetch(i, nil) }
		} else if m.layout, m.err = listed.layout(content.Size() * maxInflation); m.err == nil {
			s := strided{layout: m.layout, file: content, strides: stored.Strides}
			m.source, m.medium = served{s, f.reader, i, stored.Chunk}, pythonProcess
			if stored.Offset != nil {
				s.offset, m.medium = *stored.Offset, plainFile
				if entry := entries[stored.Entry]; entry != nil {
					s.file, m.medium, m.err = f.archive.values(entry, 0)
				} else if stored.Entry != "" {
					m.err = errCutShort
				}
				m.source = s
			}
		}
		f.members = append(f.members, m)
	}
	return err
}
