package experiment

import (
	"maps"
	"slices"
)

// Variant is one row of a comparison: an experiment under a label. An empty Label is the model's name.
type Variant struct {
	Label      string
	Experiment Experiment
}

// recordSet is the variants of a record, and how many seeds each is trained with.
type recordSet struct {
	seeds    int
	variants func() []Variant
}

var recordSets = map[string]recordSet{
	"thesis-long": {1, func() (variants []Variant) {
		for _, name := range []string{"smooth-1", "smooth-2", "smooth-3", "lif-1", "lif-2", "lif-3", "diffusion"} {
			variants = append(variants, withModels(Named(name, Long), "transformer", "memory")...)
		}
		return variants
	}},
}

func withModels(e Experiment, models ...string) (variants []Variant) {
	for _, model := range models {
		variants = append(variants, Variant{model, e.WithModel(model)})
	}
	return variants
}

// Records lists the built-in records.
func Records() []string { return slices.Sorted(maps.Keys(recordSets)) }

// RecordVariants is what a built-in record holds: each variant with so many seeds.
func RecordVariants(name string) (variants []Variant, seeds int, err error) {
	set, known := recordSets[name]
	if !known {
		return nil, 0, unknown("record", name, Records())
	}
	return set.variants(), set.seeds, nil
}
