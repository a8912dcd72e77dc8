package arrays

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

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
}

func (r reply) layout() (l layout, err error) {
	if r.Error != "" {
		return l, errors.New(r.Error)
	}
	l = layout{shape: r.Shape, dtype: bfloat16}
	if r.Descr != bfloat16.String() {
		if l.dtype, l.bigEndian, err = parseDType(r.Descr); err != nil {
			return l, err
		}
	}
	_, err = l.size()
	return l, err
}

// listInPython keeps one reader.py for as long as the file is open. It is asked
// for an array only after that array's shape has passed the limits here.
func (f *file) listInPython(ctx context.Context, format string, progress io.Writer) error {
	interpreter, err := readerEnv.Ensure(ctx, progress)
	if err != nil {
		return fmt.Errorf("reading it needs Python packages, unlike .npy and .npz: %w", err)
	}
	var stderr bytes.Buffer
	cmd := python.Command(ctx, interpreter, "-c", readerScript, format, f.path)
	cmd.Env, cmd.Stderr = append(cmd.Env, "OPENBLAS_NUM_THREADS=1"), &stderr
	requests, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := func() error {
		_ = cmd.Process.Kill()
		return cmd.Wait()
	}
	closeFile := f.close
	f.close = func() {
		_ = stop()
		closeFile()
	}

	replies := bufio.NewReader(stdout)
	receive := func() (r reply, err error) {
		line, err := replies.ReadBytes('\n')
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
		if err != nil {
			status := stop()
			said := strings.TrimSpace(stderr.String())
			return r, fmt.Errorf("it may be broken, as Python stopped while reading it (%v) %s", status, said[strings.LastIndexByte(said, '\n')+1:])
		}
		if err = json.Unmarshal(line, &r); err == nil && r.Error != "" {
			err = errors.New(r.Error)
		}
		return r, err
	}
	list, err := receive()
	for i, listed := range list.Arrays {
		m := member{name: listed.Name, read: func() (Array, error) {
			_, _ = fmt.Fprintln(requests, i) // if the reader has gone, receive says why
			header, err := receive()
			if err != nil {
				return Array{}, err
			}
			l, err := header.layout()
			if err != nil {
				return Array{}, err
			}
			a, err := l.read(replies)
			if ctx.Err() != nil {
				return Array{}, ctx.Err()
			}
			return a, err
		}}
		m.layout, m.err = listed.layout()
		f.members = append(f.members, m)
	}
	return err
}
