package catalogue

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/device/disk"
)

// recordFormat is the version of the files that Save writes.
const recordFormat = 1

//go:embed records
var recordFiles embed.FS

// Record is described in package experiment.
type Record struct {
	// Name and Command are those of a built-in set, and empty otherwise. Command regenerates the record.
	Name    string   `json:"name,omitempty"`
	Command string   `json:"command,omitempty"`
	Results []Result `json:"results"`
	// Fields has an entry for each experiment whose predictions can be drawn.
	Fields []Fields `json:"fields,omitempty"`
}

// Result is described in package experiment.
type Result struct {
	// Label is that of the run's [Variant]. Results with one Experiment and Label differ only in Seed.
	Label      string      `json:"label"`
	Experiment string      `json:"experiment"`
	Model      string      `json:"model"`
	Preset     spec.Preset `json:"preset"`
	Seed       uint64      `json:"seed"`
	// Poses names the built-in experiment whose problem the run solved, and whose published errors so apply. It is
	// "none" for a changed problem, and empty in an older record, where Experiment stands for it.
	Poses string `json:"poses,omitempty"`
	// Hertz is the frequency that a wave experiment solved, which its name does not tell at every preset.
	Hertz float64 `json:"hertz,omitempty"`
	// Run is the id in the store, a hash of every setting.
	Run string `json:"run"`
	// Failure says why the run has no result. The fields below are then zero.
	Failure string `json:"failure,omitempty"`

	// TestError is the mean relative L2 error on the test set.
	TestError  float64 `json:"test_error,omitempty"`
	Steps      int     `json:"steps,omitempty"`
	Parameters int     `json:"parameters,omitempty"`
	// Samples counts the training draws, where the problem has [Sizes].
	Samples int `json:"samples,omitempty"`
	// ChannelErrors has the error of each channel, where there are several.
	ChannelErrors []float64 `json:"channel_errors,omitempty"`
	// Warnings say what casts doubt on TestError.
	Warnings []string `json:"warnings,omitempty"`
	// Seconds is the wall time of the training steps.
	Seconds float64 `json:"seconds,omitempty"`

	// Train and Validation are the loss and the error at each of CurveSteps.
	CurveSteps []int     `json:"curve_steps,omitempty"`
	Train      []float64 `json:"train,omitempty"`
	Validation []float64 `json:"validation,omitempty"`

	// These describe the process that finished the run.
	Started  time.Time         `json:"started,omitzero"`
	Device   string            `json:"device,omitempty"`
	System   string            `json:"system,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
}

type recordFile struct {
	Format int `json:"format"`
	Record
}

// ReadRecord reads a built-in record by its name, or a .json file.
func ReadRecord(name string) (Record, error) {
	text, err := recordText(name)
	if err != nil {
		return Record{}, err
	}
	var file recordFile
	err = json.Unmarshal(text, &file)
	switch {
	case file.Format > recordFormat:
		return Record{}, fmt.Errorf("%s has format %d, and this oplab reads up to %d: update oplab", name, file.Format, recordFormat)
	case err != nil:
		return Record{}, fmt.Errorf("%s is not a record: %w", name, err)
	case file.Format < 1 || len(file.Results) == 0:
		return Record{}, fmt.Errorf(`%s is not a record: it needs a "format" and "results"`, name)
	}
	for i, r := range file.Results {
		if n := len(r.CurveSteps); len(r.Train) != n || len(r.Validation) != n {
			return Record{}, fmt.Errorf("result %d of %s has %d curve steps, but %d training and %d validation values", i, name, n, len(r.Train), len(r.Validation))
		}
	}
	return file.Record, nil
}

func recordText(name string) ([]byte, error) {
	if strings.HasSuffix(name, ".json") {
		return os.ReadFile(name)
	}
	if _, known := recordSets[name]; !known {
		return nil, fmt.Errorf("%w, or name a .json file", setting.Unknown("record", name, Records()))
	}
	text, err := recordFiles.ReadFile("records/" + name + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the record %s has not been made: `oplab records %[1]s` writes it: %w", name, fs.ErrNotExist)
	}
	return text, err
}

// numberList matches an indented list of numbers. Text cannot match, as JSON escapes its line breaks.
var numberList = regexp.MustCompile(`\[\n[-+.,e\d\s]+\]`)

// Save writes the record as JSON, creating missing folders. An older file is replaced whole or not at all.
func (r Record) Save(path string) error {
	if filepath.Ext(path) != ".json" {
		return fmt.Errorf("cannot save a record as %q: the name must end in .json", path)
	}
	text, err := json.MarshalIndent(recordFile{recordFormat, r}, "", " ")
	if err != nil {
		return err
	}
	text = numberList.ReplaceAllFunc(text, func(list []byte) []byte { return []byte(strings.Join(strings.Fields(string(list)), "")) })
	return disk.WriteFile(path, append(text, '\n'))
}
