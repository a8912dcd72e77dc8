package fit

import "slices"

// Best is the place in a history of its lowest validation error, the first if there are several. It is −1 in an empty one.
func Best(history []Point) int {
	best := min(len(history), 1) - 1
	for i, point := range history {
		if point.Validation < history[best].Validation {
			best = i
		}
	}
	return best
}

func (o Options) keepsBest() bool { return o.KeepBest || o.Patience > 0 }

// keepBest copies the weights if the newest point is the best.
func (r *run) keepBest() (err error) {
	if p := &r.progress; r.options.keepsBest() && Best(p.History) == len(p.History)-1 {
		p.Best, err = r.trainer.network.Weights()
	}
	return err
}

// outOfPatience counts only the points of the model's last stage, as the error may stay high until then.
func (r *run) outOfPatience() bool {
	history, segments, begins := r.progress.History, r.trainer.segments, 0
	if r.options.Patience < 1 || len(history) == 0 {
		return false
	}
	for _, seg := range segments {
		if seg.stage < segments[len(segments)-1].stage {
			begins += seg.Steps
		}
	}
	later := slices.DeleteFunc(slices.Clone(history[Best(history)+1:]), func(p Point) bool { return p.Step <= begins })
	return len(later) >= r.options.Patience
}
