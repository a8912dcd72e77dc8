package arrays

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// file is an open data file.
type file struct {
	path    string
	handle  *os.File
	members []member
	table   *table   // of a CSV file
	archive *archive // of a zip file
	reader  *reader  // of a file that Python lists
}

func (f *file) close() {
	if f.reader != nil {
		_ = f.reader.stop()
	}
	_ = f.handle.Close()
	if f.archive != nil {
		f.archive.close()
	}
}

// open lists a file's arrays. Its errors, unlike its members', name the file.
func open(ctx context.Context, path string, progress io.Writer) (*file, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, handle: handle}
	content, err := randomAccess(handle)
	if err == nil {
		err = f.list(ctx, content, progress)
	}
	if err == nil && len(f.members) == 0 {
		err = errors.New("it holds no arrays")
	}
	if err != nil {
		f.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// randomAccess reads a pipe into memory, and leaves a file on disk.
func randomAccess(handle *os.File) (*io.SectionReader, error) {
	info, err := handle.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder: name a file in it")
	case info.Mode()&fs.ModeType == 0:
		return io.NewSectionReader(handle, 0, info.Size()), nil
	}
	data, err := io.ReadAll(io.LimitReader(handle, maxCSVBytes+1))
	if len(data) > maxCSVBytes {
		err = fmt.Errorf("a pipe may give %d MiB at most: save it to a file", maxCSVBytes>>20)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// binaryFormats names what a file's extension promises, where that is not text.
var binaryFormats = map[string]string{
	".npy": "a NumPy file", ".npz": "a NumPy archive", ".safetensors": "a safetensors file",
	".mat": "a MATLAB file of version 5 to 7.3 (in Octave, save with -v7)",
	".h5":  "an HDF5 file", ".hdf5": "an HDF5 file", ".pt": "a file from torch.save", ".pth": "a file from torch.save",
}

// list finds the format from the file's first bytes, not from its name.
func (f *file) list(ctx context.Context, content *io.SectionReader, progress io.Writer) (err error) {
	start := make([]byte, min(content.Size(), 4096))
	if len(start) == 0 {
		return errors.New("it is empty")
	}
	if _, err := content.ReadAt(start, 0); err != nil {
		return err
	}
	at := func(offset int, magic string) bool {
		return len(start) > offset && bytes.HasPrefix(start[offset:], []byte(magic))
	}
	const hdf5Magic = "\x89HDF\r\n\x1a\n"
	extension := filepath.Ext(f.path)
	stem := strings.TrimSuffix(filepath.Base(f.path), extension)
	switch {
	case at(0, npyMagic):
		m, header := npyMember(stem, io.NewSectionReader(content, 0, content.Size()), content.Size())
		m.source = packed(m.layout, content, header)
		f.members = []member{m}
		return m.err
	case at(0, "PK\x03\x04"), at(0, "PK\x05\x06"):
		return f.listZip(ctx, content, progress)
	case at(0, "MATLAB") && at(512, hdf5Magic): // its first releases wrote "MATLAB 7.0"
		return f.listInPython(ctx, "mat73", content, progress)
	case at(0, hdf5Magic), at(512, hdf5Magic), at(1024, hdf5Magic), at(2048, hdf5Magic):
		return f.listInPython(ctx, "hdf5", content, progress)
	case at(124, "\x00\x01IM"), at(124, "\x01\x00MI"):
		return f.listInPython(ctx, "mat5", content, progress)
	case at(0, "\x80") && bytes.Contains(start[:min(len(start), 24)], []byte("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19")):
		return f.listInPython(ctx, "torch-legacy", content, progress)
	case at(4, "\x00\x00\x00\x00{"):
		f.members, err = safetensorsMembers(content, start)
		return err
	case at(0, "version https://git-lfs"):
		return errors.New("it is a Git LFS pointer, not the data: run git lfs pull")
	case at(0, "\x1f\x8b"):
		return errors.New("it is compressed with gzip: unpack it first")
	}
	if format, ok := binaryFormats[strings.ToLower(extension)]; ok {
		return fmt.Errorf("it is not %s, or is cut short: it starts with %q", format, start[:min(len(start), 16)])
	}
	if f.table, err = readCSV(content); err == nil {
		f.members = []member{f.table.member(stem)}
		if f.table.warning != "" && progress != nil {
			fmt.Fprintf(progress, "Warning: %s: %s.\n", f.path, f.table.warning)
		}
	}
	return err
}

func (f *file) listZip(ctx context.Context, content *io.SectionReader, progress io.Writer) error {
	entries, err := zip.NewReader(content, content.Size())
	if err != nil {
		return fmt.Errorf("its archive is broken or cut short (%w): copy or save it again", err)
	}
	f.archive = &archive{Reader: entries, content: content}
	for _, entry := range entries.File {
		switch {
		case strings.HasSuffix(entry.Name, "/data.pkl"):
			return f.listInPython(ctx, "torch", content, progress)
		case entry.Name == "xl/workbook.xml", entry.Name == "content.xml":
			return errors.New("it is a spreadsheet's workbook: save the sheet as CSV")
		}
	}
	if f.members = npzMembers(f.archive); len(f.members) == 0 {
		return errors.New("it is a zip archive with no .npy files: unpack it first")
	}
	return nil
}
