package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/setting"
)

const (
	formatVersion = 1
	manifestName  = "manifest.json"
	// A manifest's checksum covers its own bytes with this in the checksum's place.
	blankChecksum = "00000000"
)

// State says whether an entry's work is complete.
type State string

// The states of an entry.
const (
	Partial  State = "partial"
	Finished State = "finished"
)

// Entry is one committed state of a stored item, and the form of its manifest.json.
type Entry struct {
	Format   int             `json:"format"`
	Checksum string          `json:"checksum"`
	Kind     Kind            `json:"kind"`
	ID       string          `json:"id"`
	Label    string          `json:"label"`
	State    State           `json:"state"`
	Commits  int             `json:"commits"`
	Created  time.Time       `json:"created"`
	Updated  time.Time       `json:"updated"`
	Settings json.RawMessage `json:"settings"`
	Files    map[string]File `json:"files"`
	Info     json.RawMessage `json:"info,omitempty"`
	// UserLabel is set by [Store.Label] alone, and every commit keeps it.
	UserLabel string `json:"user_label,omitempty"`

	Dir string `json:"-"` // the folder of the manifest and the files
}

// File describes one safetensors file of an entry.
type File struct {
	Path  string `json:"path"` // within the entry's folder
	Size  int64  `json:"size"`
	CRC32 string `json:"crc32"` // as zlib computes it, in hexadecimal
}

// Finished reports whether the entry is complete. A nil entry is not.
func (e *Entry) Finished() bool { return e != nil && e.State == Finished }

// Has reports whether the entry has a file of that name.
func (e *Entry) Has(name string) bool {
	_, ok := e.Files[name]
	return ok
}

// Names returns the names of the entry's files, sorted.
func (e *Entry) Names() []string { return slices.Sorted(maps.Keys(e.Files)) }

// DecodeInfo unmarshals the last commit's Info into the value that into points to.
func (e *Entry) DecodeInfo(into any) error {
	if len(e.Info) == 0 {
		return nil
	}
	if err := json.Unmarshal(e.Info, into); err != nil {
		return fmt.Errorf("reading the info of %s: %w", e.ref(), err)
	}
	return nil
}

// DecodeSettings rebuilds the settings that the entry was keyed by: see [setting.Decode].
func (e *Entry) DecodeSettings(into any, known ...any) error {
	if err := setting.Decode(e.Settings, into, known...); err != nil {
		return fmt.Errorf("%s: %w", e.ref(), err)
	}
	return nil
}

// Read returns the tensors of one file after checking its checksum, and touches
// no other file. The caller owns them. It fails with ErrChanged if a later
// commit has replaced the file: get the entry again.
func (e *Entry) Read(name string) (Tensors, error) {
	data, err := e.readBytes(name)
	if err != nil {
		return nil, err
	}
	tensors, err := decodeTensors(data)
	if err != nil {
		return nil, e.ref().damaged("file %q: %v", name, err)
	}
	return tensors, nil
}

// Verify checks the checksum of every file.
func (e *Entry) Verify() error { return e.Check(e.Names()...) }

// Check checks the size of every file, and the checksums of the named ones.
func (e *Entry) Check(names ...string) error {
	for _, name := range names {
		if err := e.send(name, io.Discard); err != nil {
			return err
		}
	}
	return e.checkSizes()
}

// IDOf is the id that an entry of some kind has if its settings are one member of this entry's, such as a run's "Problem".
func (e *Entry) IDOf(kind Kind, member string) string {
	var members map[string]json.RawMessage
	var compact bytes.Buffer
	if json.Unmarshal(e.Settings, &members) != nil || json.Compact(&compact, members[member]) != nil {
		return ""
	}
	return idOf(kind, compact.Bytes())
}

func (e *Entry) ref() ref { return ref{e.Kind, e.ID} }

func (e *Entry) readBytes(name string) ([]byte, error) {
	if file, ok := e.Files[name]; ok {
		if err := e.checkSize(file); err != nil { // before its size is trusted
			return nil, err
		}
	}
	data := bytes.NewBuffer(make([]byte, 0, e.Files[name].Size))
	err := e.send(name, data)
	return data.Bytes(), err
}

func (e *Entry) checkSizes() error {
	for _, name := range e.Names() {
		if err := e.checkSize(e.Files[name]); err != nil {
			return err
		}
	}
	return nil
}

func (e *Entry) checkSize(file File) error {
	info, err := os.Stat(filepath.Join(e.Dir, file.Path))
	if err != nil {
		return e.unreadable(file, err)
	}
	if info.Size() != file.Size {
		return e.fault("%s has %d bytes and should have %d", file.Path, info.Size(), file.Size)
	}
	return nil
}

func (e *Entry) unreadable(file File, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return e.fault("%s is missing", file.Path)
	}
	return fmt.Errorf("reading %s: %w", e.ref(), err)
}

// fault explains a file that differs from the manifest. Readers hold no lock,
// so it is damage only if this manifest is still the current one.
func (e *Entry) fault(format string, args ...any) error {
	now, err := load(e.ref(), e.Dir)
	if errors.Is(err, ErrNotFound) || err == nil && now.Checksum != e.Checksum {
		return fmt.Errorf("%s has %w: ask for it again", e.ref(), ErrChanged)
	}
	return e.ref().damaged(format, args...)
}

func (r ref) damaged(format string, args ...any) error {
	return fmt.Errorf("%s is %w: %s; restore it from a copy, or remove it with `oplab runs rm %s` to compute it again",
		r, ErrDamaged, fmt.Sprintf(format, args...), r.id)
}

func checksum(data []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) }

func checksumField(sum string) []byte { return []byte(`"checksum": "` + sum + `"`) }

// seal returns the manifest's bytes, and sets its checksum.
func (e *Entry) seal() ([]byte, error) {
	e.Checksum = blankChecksum
	data, err := json.MarshalIndent(e, "", " ")
	if err != nil {
		return nil, err
	}
	data = append(data, '\n')
	e.Checksum = checksum(data)
	return bytes.Replace(data, checksumField(blankChecksum), checksumField(e.Checksum), 1), nil
}

func load(r ref, dir string) (*Entry, error) {
	// An entry's folder appears and vanishes whole, so one with no manifest is damaged.
	_, before := os.Stat(dir)
	data, err := os.ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		if _, after := os.Stat(dir); before == nil && after == nil {
			return nil, r.damaged("%s is missing", manifestName)
		}
		return nil, fmt.Errorf("%s is %w", r, ErrNotFound)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", r, err)
	}
	// Unmarshal skips a field of the wrong type, so a later format's version is still read.
	e := &Entry{Dir: dir}
	err = json.Unmarshal(data, e)
	switch {
	case e.Format > formatVersion:
		return nil, fmt.Errorf("%s was %w, in format %d, and this one reads up to format %d: update oplab", r, ErrNewer, e.Format, formatVersion)
	case err != nil:
		return nil, r.damaged("%s: %v", manifestName, err)
	case checksum(bytes.Replace(data, checksumField(e.Checksum), checksumField(blankChecksum), 1)) != e.Checksum:
		return nil, r.damaged("%s does not match its checksum", manifestName)
	case e.ref() != r:
		return nil, r.damaged("its folder holds %s", e.ref())
	}
	for _, file := range e.Files {
		if !fileName.MatchString(file.Path) {
			return nil, r.damaged("%q is not a file in its folder", file.Path)
		}
	}
	return e, nil
}
