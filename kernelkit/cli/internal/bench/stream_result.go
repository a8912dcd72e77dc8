package bench

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Stream compares trainings that differ only in where their data are.
// Its maps are keyed by side: "streamed", "uncached" or "held".
type Stream struct {
	DataBytes int64             `json:"data_bytes"`
	Sides     map[string]Feed   `json:"sides"`
	Skipped   map[string]string `json:"skipped,omitempty"` // why a side did not run

	// Whether all sides agree, bit for bit. Both are absent if only one ran.
	EqualErrors  *bool `json:"equal_errors,omitempty"`
	EqualWeights *bool `json:"equal_weights,omitempty"`
}

// Feed is one side of a [Stream].
type Feed struct {
	Seconds      float64 `json:"seconds"`         // in training steps
	Speed        float64 `json:"speed,omitempty"` // the held side's Seconds over these
	WholeSeconds float64 `json:"whole_seconds"`   // of the command
	PeakBytes    int64   `json:"peak_bytes"`      // resident, over the whole process
	DiskBytes    int64   `json:"disk_bytes"`      // read from storage and not from the page cache; 0 except on Linux
	Error        float64 `json:"error"`
	Weights      string  `json:"weights"` // their SHA-256
}

// add takes a side that has finished, and compares it with those before it.
func (s *Stream) add(done *side) {
	last := Feed{Seconds: done.best.StepSeconds, WholeSeconds: done.best.Seconds, PeakBytes: done.peakBytes, DiskBytes: done.diskBytes,
		Error: *done.best.Accuracy, Weights: done.best.Weights}
	s.Sides[done.name] = last
	errors, weights := true, true
	for name, f := range s.Sides {
		errors, weights = errors && f.Error == last.Error, weights && f.Weights == last.Weights
		f.Speed = s.Sides[held].Seconds / f.Seconds
		s.Sides[name] = f
	}
	if len(s.Sides) > 1 {
		s.EqualErrors, s.EqualWeights = &errors, &weights
	}
}

func (s *Stream) text() string {
	var text, notes strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "  \tsteps\tspeed\tcommand\tpeak memory\tover the data\tread from disk\terror")
	for _, name := range []string{streamed, uncached, held} {
		if reason, skipped := s.Skipped[name]; skipped {
			fmt.Fprintf(&notes, "  the %s side was skipped: %s\n", name, reason)
		}
		f, ran := s.Sides[name]
		if !ran {
			continue
		}
		speed := "-"
		if f.Speed > 0 {
			speed = fmt.Sprintf("%.2f", f.Speed)
		}
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%.2f GB\t%.2f\t%.2f GB\t%.4f\n", name, duration(f.Seconds), speed, duration(f.WholeSeconds),
			float64(f.PeakBytes)/1e9, float64(f.PeakBytes)/float64(s.DataBytes), float64(f.DiskBytes)/1e9, f.Error)
	}
	_ = table.Flush()
	if s.EqualErrors != nil {
		verdict := map[bool]string{true: "are equal bit for bit", false: "differ"}
		fmt.Fprintf(&notes, "  the test errors %s, and the weights %s\n", verdict[*s.EqualErrors], verdict[*s.EqualWeights])
	}
	return text.String() + notes.String()
}
