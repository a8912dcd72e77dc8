package arrays

import (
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
)

// An .npy header is a Python dict with these three keys.
var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|(\[))`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// npyMember describes the .npy content of size bytes in r, and returns where its values start. The header
// is read here because npyio allocates what a header claims, and panics on a broken one.
func npyMember(name string, r io.Reader, size int64) (m member, header int64) {
	m.name = name
	if m.layout, header, m.err = readNPYHeader(r); m.err == nil {
		m.err = m.layout.fits(size - header)
	}
	return m, header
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

func npzMembers(archive *archive) []member {
	var members []member
	for _, entry := range archive.File {
		name, ok := strings.CutSuffix(entry.Name, ".npy")
		if !ok || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		r, err := entry.Open()
		if err != nil {
			members = append(members, member{name: name, err: err})
			continue
		}
		m, header := npyMember(name, r, int64(entry.UncompressedSize64))
		if m.err = errors.Join(m.err, r.Close()); m.err == nil {
			var values io.ReaderAt
			values, m.medium, m.err = archive.values(entry, header)
			m.source = packed(m.layout, values, header)
		}
		members = append(members, m)
	}
	return members
}

// writeNPY writes the header for a's shape, and as many values as a has.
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
