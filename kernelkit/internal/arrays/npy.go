package arrays

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 20
	// maxInflation is the most that deflate can expand its input.
	maxInflation = 1032
)

// An .npy header is a Python dict with these three keys.
var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|(\[))`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// npyMember describes the .npy content of size bytes that open gives. The header
// is read here because npyio allocates what a header claims, and panics on a broken one.
func npyMember(name string, size int64, open func() (io.ReadCloser, error)) member {
	header := func(r io.Reader) (layout, error) {
		l, length, err := readNPYHeader(r)
		if err != nil {
			return l, err
		}
		return l, l.fits(size - length)
	}
	m := member{name: name}
	r, err := open()
	if err == nil {
		m.layout, err = header(r)
		err = errors.Join(err, r.Close())
	}
	m.err = err
	m.read = func() (a Array, err error) {
		r, err := open()
		if err != nil {
			return a, err
		}
		defer func() { _ = r.Close() }()
		l, err := header(r)
		if err == nil {
			a, err = l.read(r)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, r) // zip checks its checksum at the end
		}
		return a, err
	}
	return m
}

// readNPYHeader also returns the bytes that it consumed.
func readNPYHeader(r io.Reader) (l layout, consumed int64, err error) {
	broken := errors.New("its .npy header is broken or cut short: copy or save it again")
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != npyMagic {
		return l, 0, broken
	}
	switch version := start[6]; version {
	case 1:
		consumed = 10
	case 2, 3: // the length has four bytes
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return l, 0, broken
		}
		consumed = 12
	default:
		return l, 0, fmt.Errorf("it is in version %d of .npy, and versions 1 to 3 are known", version)
	}
	length := int64(binary.LittleEndian.Uint32(start[8:]))
	text, err := io.ReadAll(io.LimitReader(r, min(length, maxNPYHeader)))
	descr, order, shape := npyDescr.FindSubmatch(text), npyOrder.FindSubmatch(text), npyShape.FindSubmatch(text)
	if err != nil || int64(len(text)) != length || descr == nil || order == nil || shape == nil {
		return l, 0, broken
	}
	for _, field := range strings.Fields(strings.ReplaceAll(string(shape[1]), ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // as Python 2 wrote it
		if err != nil {
			return l, 0, broken
		}
		l.shape = append(l.shape, n)
	}
	l.columnMajor = string(order[1]) == "True"
	l.dtype, l.bigEndian, err = parseDType(string(descr[1]) + string(descr[2]))
	return l, consumed + length, err
}

func npzMembers(archive *zip.Reader, size int64) []member {
	var members []member
	for _, file := range archive.File {
		name, ok := strings.CutSuffix(file.Name, ".npy")
		if !ok || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		m := npyMember(name, int64(file.UncompressedSize64), file.Open)
		if m.err == nil && (file.CompressedSize64 > uint64(size) || file.UncompressedSize64/maxInflation > file.CompressedSize64) {
			m.err = fmt.Errorf("it claims %d bytes, which a file of %d cannot hold", file.UncompressedSize64, size)
		}
		members = append(members, m)
	}
	return members
}

func writeNPY(w io.Writer, a Array) error {
	order, shape := '<', strings.Join(mapped(a.Shape, strconv.Itoa), ", ")
	if a.dtype.size == 1 {
		order = '|'
	}
	if len(a.Shape) == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }", order, a.dtype.kind, a.dtype.size, shape)
	text += strings.Repeat(" ", 63-(10+len(text))%64) + "\n" // the data starts at a multiple of 64
	header := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text)))
	if _, err := w.Write(append(header, text...)); err != nil {
		return err
	}
	_, err := w.Write(a.raw)
	return err
}
