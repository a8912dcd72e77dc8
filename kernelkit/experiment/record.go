package experiment

import (
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
)

// Record is the results of some runs without their weights: small enough to
// commit, so that figures which take hours to train can be drawn at once.
type Record = catalogue.Record

// Result is what a record keeps of one run.
type Result = catalogue.Result

// Fields are the first few test samples of an experiment, and what its variants predicted for them.
// They take under a byte a value, which is enough for pictures.
type Fields = catalogue.Fields

// ReadRecord reads a built-in record by one of the names in [Records], or a file whose name ends in .json.
func ReadRecord(name string) (Record, error) { return catalogue.ReadRecord(name) }

// Records lists the built-in records.
func Records() []string { return catalogue.Records() }

// RecordVariants is what a built-in record holds: each variant with so many seeds.
func RecordVariants(name string) (variants []Variant, seeds int, err error) {
	list, seeds, err := catalogue.RecordVariants(name)
	return variantsOf(list), seeds, err
}

// Sweeps lists the named sweeps.
func Sweeps() []string { return catalogue.Sweeps() }

// SweepVariants is every run of a named sweep at a preset, each seed on its own.
func SweepVariants(name string, preset Preset) ([]Variant, error) {
	list, err := catalogue.SweepVariants(name, preset)
	return variantsOf(list), err
}
