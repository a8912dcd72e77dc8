package experiment

import (
	"cmp"
	"os"

	"github.com/oplab/oplab/kernelkit/internal/spec"
)

// Preset scales every experiment. Budgets are step counts, so results repeat.
type Preset = spec.Preset

const (
	// Smoke takes seconds, for tests; accuracy is not the point.
	Smoke = spec.Smoke
	// Quick is the default: a notebook runs in at most 5 minutes on 2 cores.
	Quick = spec.Quick
	// Long is the best that a CPU gives: at most 10 minutes a run on 2 cores, or 30 for waves.
	Long = spec.Long
	// Paper has the published sizes, recipes and budgets, and needs a GPU.
	Paper = spec.Paper
)

// CurrentPreset is OPLAB_PRESET, or Quick when that is not set.
func CurrentPreset() Preset { return cmp.Or(Preset(os.Getenv("OPLAB_PRESET")), Quick) }

// ByPreset picks the value for the current preset, so that a cell's own sizes scale too.
func ByPreset[T any](smoke, quick, long, paper T) T {
	return spec.Pick(CurrentPreset(), smoke, quick, long, paper)
}
