package experiment

import (
	"fmt"
	"os"
)

// Preset scales every experiment. Budgets are step counts, so results repeat.
type Preset string

const (
	// Smoke takes seconds, for tests; accuracy is not the point.
	Smoke Preset = "smoke"
	// Quick is the default: a notebook runs in at most 5 minutes on 2 cores.
	Quick Preset = "quick"
	// Long is the best that a CPU gives: at most 10 minutes a run on 2 cores.
	Long Preset = "long"
	// Paper has the published sizes, recipes and budgets, and needs a GPU.
	Paper Preset = "paper"
)

// CurrentPreset is OPLAB_PRESET, or Quick when that is not set.
func CurrentPreset() Preset {
	if name := os.Getenv("OPLAB_PRESET"); name != "" {
		return Preset(name)
	}
	return Quick
}

// ByPreset picks the value for the current preset, so that a cell's own sizes scale too.
func ByPreset[T any](smoke, quick, long, paper T) T {
	return pick(CurrentPreset(), smoke, quick, long, paper)
}

func pick[T any](p Preset, smoke, quick, long, paper T) T {
	switch p {
	case Smoke:
		return smoke
	case Long:
		return long
	case Paper:
		return paper
	default:
		return quick
	}
}

func (p Preset) check() error {
	if p != Smoke && p != Quick && p != Long && p != Paper {
		return fmt.Errorf("the preset is %q: it must be smoke, quick, long or paper", p)
	}
	return nil
}
