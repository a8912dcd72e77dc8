package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Result is the outcome of one row. Times are those of the quickest run, and
// maps are keyed by the peer's name.
type Result struct {
	Name        string             `json:"name"`
	Seconds     float64            `json:"seconds"`
	PeerSeconds map[string]float64 `json:"peer_seconds"`

	Kind        string  `json:"kind"`
	Threads     int     `json:"threads"`
	Device      string  `json:"device"` // "cpu" or "cuda", for every side
	Card        string  `json:"card,omitempty"`
	Processor   string  `json:"processor"`
	Tries       int     `json:"tries"`          // timed runs of each side
	Size        int     `json:"size,omitempty"` // tokens or pixels in a sample
	FastestPeer string  `json:"fastest_peer,omitempty"`
	SpeedUp     float64 `json:"speedup,omitempty"` // the fastest peer's time over ours

	// User and system time, summed over threads, which other work on the machine disturbs less.
	CPUSeconds     float64            `json:"cpu_seconds"`
	PeerCPUSeconds map[string]float64 `json:"peer_cpu_seconds,omitempty"`

	// Resident memory of the whole process; on Linux, from the end of the warm-up.
	PeakBytes     int64            `json:"peak_bytes"`
	PeerPeakBytes map[string]int64 `json:"peer_peak_bytes,omitempty"`

	// Our rate in matrix products, the machine's in one large product, and their ratio.
	GFLOPS        float64 `json:"gflops,omitempty"`
	MachineGFLOPS float64 `json:"machine_gflops,omitempty"`
	ProductShare  float64 `json:"product_share,omitempty"`

	// Relative errors against the row's reference solution.
	Error      *float64           `json:"error,omitempty"`
	PeerErrors map[string]float64 `json:"peer_errors,omitempty"`

	// The time steps that each side needs, in a row that compares them at equal error; or the training steps that each made.
	Steps     int            `json:"steps,omitempty"`
	PeerSteps map[string]int `json:"peer_steps,omitempty"`

	// A whole training's test errors on a finer grid, and its models' sizes in real numbers.
	FinerError      *float64           `json:"finer_error,omitempty"`
	PeerFinerErrors map[string]float64 `json:"peer_finer_errors,omitempty"`
	Parameters      int                `json:"parameters,omitempty"`
	PeerParameters  map[string]int     `json:"peer_parameters,omitempty"`

	Stream       *Stream           `json:"stream,omitempty"`
	Beside       *Beside           `json:"beside,omitempty"`
	Growth       *Growth           `json:"growth,omitempty"`
	PeerFailures map[string]string `json:"peer_failures,omitempty"`
}

// Growth holds a row's ratios to the row before it, which is the same at a smaller size.
type Growth struct {
	Size   float64 `json:"size"`
	Time   float64 `json:"time"`
	Memory float64 `json:"memory"`
}

func growth(small, large Result) *Growth {
	return &Growth{
		Size:   float64(large.Size) / float64(small.Size),
		Time:   large.Seconds / small.Seconds,
		Memory: float64(large.PeakBytes) / float64(max(small.PeakBytes, 1)),
	}
}

func newResult(r row, threads int, ours *side, peers []*side) Result {
	result := Result{
		Name: r.name, Threads: threads, Size: r.size,
		Device: ours.best.Device, Card: ours.best.Card, Processor: Processor(), Steps: ours.best.Steps, PeerSteps: map[string]int{},
		Seconds: ours.best.Seconds, CPUSeconds: ours.best.CPUSeconds, PeakBytes: ours.peakBytes,
		GFLOPS: r.flops / ours.best.Seconds / 1e9, Error: ours.best.Accuracy,
		PeerSeconds: map[string]float64{}, PeerCPUSeconds: map[string]float64{}, PeerPeakBytes: map[string]int64{},
		PeerErrors: map[string]float64{}, PeerFailures: map[string]string{},
		FinerError: ours.best.Finer, Parameters: ours.best.Parameters, PeerFinerErrors: map[string]float64{}, PeerParameters: map[string]int{},
	}
	for _, peer := range peers {
		if peer.failure != nil {
			result.PeerFailures[peer.name] = peer.failure.Error()
			continue
		}
		result.PeerSeconds[peer.name] = peer.best.Seconds
		result.PeerCPUSeconds[peer.name] = peer.best.CPUSeconds
		result.PeerPeakBytes[peer.name] = peer.peakBytes
		if peer.best.Accuracy != nil {
			result.PeerErrors[peer.name] = *peer.best.Accuracy
		}
		if peer.best.Steps > 0 {
			result.PeerSteps[peer.name] = peer.best.Steps
		}
		if peer.best.Finer != nil {
			result.PeerFinerErrors[peer.name] = *peer.best.Finer
		}
		if peer.best.Parameters > 0 {
			result.PeerParameters[peer.name] = peer.best.Parameters
		}
		if r.equalTime {
			continue
		}
		if speedUp := peer.best.Seconds / result.Seconds; result.FastestPeer == "" || speedUp < result.SpeedUp {
			result.FastestPeer, result.SpeedUp = peer.name, speedUp
		}
	}
	return result
}

// Text lays results out for a terminal, a small table for each.
func Text(results []Result) string {
	var text strings.Builder
	for _, r := range results {
		fmt.Fprintf(&text, "%s (threads: %d, tries: %d)\n", r.Name, r.Threads, r.Tries)
		fmt.Fprintf(&text, "  on %s: %s\n", r.Device, cmp.Or(r.Card, r.Processor))
		if r.Stream != nil {
			text.WriteString(r.Stream.text() + "\n")
			continue
		}
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		line := func(name string, seconds, cpu float64, peak int64, o outcome) {
			_, _ = fmt.Fprintf(table, "  %s\t%s\tCPU %s\t%d MiB", name, duration(seconds), duration(cpu), peak>>20)
			switch {
			case o.Accuracy != nil && o.Finer != nil:
				_, _ = fmt.Fprintf(table, "\t%d parameters\terror %.4f\ton the finer grid %.4f", o.Parameters, *o.Accuracy, *o.Finer)
			case o.Accuracy != nil && o.Parameters > 0:
				_, _ = fmt.Fprintf(table, "\t%d parameters\terror %.4f", o.Parameters, *o.Accuracy)
				if o.Steps > 0 {
					_, _ = fmt.Fprintf(table, "\t%d steps", o.Steps)
				}
			case o.Accuracy != nil && o.Steps > 0:
				_, _ = fmt.Fprintf(table, "\terror %.1e\t%d steps", *o.Accuracy, o.Steps)
			case o.Accuracy != nil:
				_, _ = fmt.Fprintf(table, "\terror %.1e", *o.Accuracy)
			}
			_, _ = fmt.Fprintln(table)
		}
		line("oplab", r.Seconds, r.CPUSeconds, r.PeakBytes, outcome{Accuracy: r.Error, Finer: r.FinerError, Parameters: r.Parameters, Steps: r.Steps})
		if b := r.Beside; b != nil && b.Failure == "" {
			line(b.Path, b.Seconds, b.CPUSeconds, b.PeakBytes, outcome{Accuracy: b.Error})
		}
		for _, peer := range slices.Sorted(maps.Keys(r.PeerSeconds)) {
			achieved := outcome{Accuracy: entry(r.PeerErrors, peer), Finer: entry(r.PeerFinerErrors, peer), Parameters: r.PeerParameters[peer], Steps: r.PeerSteps[peer]}
			line(peer, r.PeerSeconds[peer], r.PeerCPUSeconds[peer], r.PeerPeakBytes[peer], achieved)
		}
		_ = table.Flush()
		for _, peer := range slices.Sorted(maps.Keys(r.PeerFailures)) {
			fmt.Fprintf(&text, "  %s\n", strings.ReplaceAll(r.PeerFailures[peer], "\n", "\n    "))
		}
		if r.FastestPeer != "" {
			fmt.Fprintf(&text, "  %.2f times the speed of the fastest peer, %s\n", r.SpeedUp, r.FastestPeer)
		}
		if r.Beside != nil {
			fmt.Fprintf(&text, "  %s\n", r.Beside.verdict())
		}
		if r.ProductShare > 0 {
			fmt.Fprintf(&text, "  %.0f%% of this machine's matrix-product rate, %.0f GFLOP/s\n", 100*r.ProductShare, r.MachineGFLOPS)
		}
		if g := r.Growth; g != nil {
			fmt.Fprintf(&text, "  %.1f times the size takes %.1f times the time and %.1f times the memory\n", g.Size, g.Time, g.Memory)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// entry is nil for a peer that has no value.
func entry(values map[string]float64, peer string) *float64 {
	if value, ok := values[peer]; ok {
		return &value
	}
	return nil
}

func duration(seconds float64) string {
	switch {
	case seconds >= 0.9995:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 0.9995e-3:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	}
	return fmt.Sprintf("%.3g µs", seconds*1e6)
}
