package spec

import (
	"fmt"
)

// Preset scales every experiment. Budgets are step counts, so results repeat.
type Preset string

// The presets, which package experiment describes.
const (
	Smoke Preset = "smoke"
	Quick Preset = "quick"
	Long  Preset = "long"
	Paper Preset = "paper"
)

// Pick is the value for a preset.
func Pick[T any](p Preset, smoke, quick, long, paper T) T {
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

// CheckPreset refuses an unknown name.
func CheckPreset(p Preset) error {
	if p != Smoke && p != Quick && p != Long && p != Paper {
		return fmt.Errorf("the preset is %q: it must be smoke, quick, long or paper", p)
	}
	return nil
}
