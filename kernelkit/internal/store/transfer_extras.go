package store

import (
	"bytes"
	"encoding/json"
	"io"
)

// Extras are what an exported folder holds for readers other than oplab. Import needs none of them.
type Extras struct {
	// Settings become the manifest's "all_settings", beside those that make the id.
	Settings any
	// Files and Tensors are further files, by name.
	Files   map[string][]byte
	Tensors map[string]Tensors
}

// addTo writes the extras beside the copy of an entry.
func (x Extras) addTo(dir string, e *Entry) error {
	writers := map[string]func(io.Writer) error{}
	for name, content := range x.Files {
		writers[name] = writing(content)
	}
	for name, tensors := range x.Tensors {
		writers[name] = tensors.encode
	}
	if x.Settings != nil {
		manifest, err := e.manifestWith(x.Settings)
		if err != nil {
			return err
		}
		writers[manifestName] = writing(manifest)
	}
	for name, write := range writers {
		if _, err := writeFile(dir, name, write); err != nil {
			return err
		}
	}
	return nil
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error { _, err := w.Write(content); return err }
}

// manifestWith has one more member, under a new checksum. Every release reads it, as they skip members that they do not know.
func (e *Entry) manifestWith(settings any) ([]byte, error) {
	spelt := struct {
		Entry
		AllSettings any `json:"all_settings"`
	}{*e, settings}
	spelt.Checksum = blankChecksum
	data, err := json.MarshalIndent(spelt, "", " ")
	data = append(data, '\n')
	return bytes.Replace(data, checksumField(blankChecksum), checksumField(checksum(data)), 1), err
}
