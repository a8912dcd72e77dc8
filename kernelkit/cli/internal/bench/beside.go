package bench

import (
	"fmt"
	"strings"
)

// Beside is how another oplab binary did in the same turns. It is no peer, and plays no part in Result.SpeedUp.
type Beside struct {
	Path       string   `json:"path"`
	Seconds    float64  `json:"seconds,omitempty"`
	CPUSeconds float64  `json:"cpu_seconds,omitempty"`
	PeakBytes  int64    `json:"peak_bytes,omitempty"`
	Error      *float64 `json:"error,omitempty"`
	SpeedUp    float64  `json:"speedup,omitempty"` // its time over ours
	Memory     float64  `json:"memory,omitempty"`  // our peak over its
	Failure    string   `json:"failure,omitempty"`
}

func newBeside(ours, other *side) *Beside {
	switch {
	case other == nil:
		return nil
	case other.failure != nil:
		return &Beside{Path: other.name, Failure: other.failure.Error()}
	}
	return &Beside{
		Path: other.name, Seconds: other.best.Seconds, CPUSeconds: other.best.CPUSeconds, PeakBytes: other.peakBytes, Error: other.best.Accuracy,
		SpeedUp: other.best.Seconds / ours.best.Seconds, Memory: float64(ours.peakBytes) / float64(max(other.peakBytes, 1)),
	}
}

// verdict is one line of the report.
func (b Beside) verdict() string {
	if b.Failure != "" {
		return strings.ReplaceAll(b.Failure, "\n", "\n    ")
	}
	return fmt.Sprintf("%.2f times the speed of %s, in %.2f times its memory", b.SpeedUp, b.Path, b.Memory)
}
