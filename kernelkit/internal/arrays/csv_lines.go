package arrays

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is a CSV file's content. It is read again for each pass, a line at a
// time, as its cells would take several times the memory of its values.
type text struct {
	content *io.SectionReader
	err     error // what cut a pass short
}

// lineReader gives the text as UTF-8 lines that end in \n, and never reads ahead of its caller.
type lineReader struct {
	*text
	scanner *bufio.Scanner
	line    []byte
	unread  []byte // the rest of line, for Read
	ended   bool
}

func (t *text) lines() *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(io.NewSectionReader(t.content, 0, t.content.Size()), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	scanner.Buffer(nil, math.MaxInt)
	searched := 0 // so that a long line is searched once
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if i := bytes.IndexAny(data[searched:], "\r\n"); i >= 0 {
			end = searched + i
		}
		// A \r may be half of \r\n.
		if len(data) == 0 || !atEOF && (end == len(data) || end == len(data)-1 && data[end] == '\r') {
			searched = end
			return 0, nil, nil
		}
		searched = 0
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			return end + 2, data[:end], nil
		}
		return min(end+1, len(data)), data[:end], nil
	})
	return &lineReader{text: t, scanner: scanner}
}

func (r *lineReader) next() bool {
	if r.ended = r.err != nil || !r.scanner.Scan(); r.ended {
		if r.err == nil {
			r.err = r.scanner.Err()
		}
		return false
	}
	r.line = append(append(r.line[:0], r.scanner.Bytes()...), '\n')
	for _, mark := range []string{"\x1a", "\ufeff"} { // left inside files that were joined
		if bytes.Contains(r.line, []byte(mark)) {
			r.line = bytes.ReplaceAll(r.line, []byte(mark), nil)
		}
	}
	if bytes.IndexByte(r.line, 0) >= 0 {
		r.err = errors.New("it is neither UTF-8 text nor one of the formats .npy, .npz, .mat, HDF5, .pt and safetensors: save it as one of these")
	}
	return r.err == nil
}

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if !r.next() {
			return 0, io.EOF
		}
		r.unread = r.line
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
