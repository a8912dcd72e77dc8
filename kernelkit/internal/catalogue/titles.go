package catalogue

import (
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
)

// Hertz is the frequency that a wave experiment solves, and 0 for any other.
func Hertz(e spec.Experiment) float64 {
	wave, _ := e.Problem.(problems.WaveProblem)
	return wave.Frequency
}

// AtHertz adds the solved frequency to an experiment's name, which has the paper's at every preset.
func AtHertz(name string, hertz float64) string {
	if hertz == 0 || name == "" {
		return name
	}
	return fmt.Sprintf("%s at %.4g Hz", name, hertz)
}

// ProblemName is an experiment's name, with any frequency.
func ProblemName(e spec.Experiment) string { return AtHertz(e.Name, Hertz(e)) }

// Title names an experiment's problem, model and preset.
func Title(e spec.Experiment) string {
	text := spec.ModelName(e.Model)
	if e.History > 1 {
		text += fmt.Sprint(" with history ", e.History)
	}
	if e.Name != "" {
		text += " on " + ProblemName(e)
	}
	if e.Preset != "" {
		text += fmt.Sprintf(" (%s)", e.Preset)
	}
	return text
}
