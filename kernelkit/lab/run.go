package lab

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// Run is a finished training run. Many goroutines may call its methods at once.
type Run struct {
	// ID names the run in the store, for Open and `oplab runs`.
	ID         string
	Experiment experiment.Experiment
	// TestError is the mean relative L2 error of the weights on the test set. For trajectories it is that of one step.
	TestError float64
	// ChannelErrors has that error for each channel of the targets on its own. Runs of the first release have none.
	ChannelErrors []float64
	History       []fit.Point
	Steps         int
	Parameters    int
	// Seconds is the time spent in training steps, without compilation and validation.
	Seconds float64
	// Device is where the run finished.
	Device string
	// Warnings say what casts doubt on the run: an error no better than the mean's, or a solve that did not converge.
	Warnings []string
	// RolloutErrors are those of the test trajectories after 1, 2, … steps from their first states, until one blows up.
	RolloutErrors []float64
	// KeptStep is the step whose weights the run has: the last, or with KeepBest that of the lowest validation error.
	KeptStep int

	stored *runs.Run
}

func newRun(r *runs.Run) *Run {
	return &Run{r.ID, experiment.Experiment(r.Experiment), r.TestError, r.Info.ChannelErrors, r.History, r.Info.Steps,
		r.Info.Parameters, r.Info.Progress.Seconds, r.Info.Last().Device, r.Warnings, r.Info.Drift.Errors, r.Info.KeptStep(), r}
}

// inner is the stored run, with the fields that this one has now. A literal has nothing stored.
func (r *Run) inner() *runs.Run {
	if r == nil {
		return nil
	}
	inner := *cmp.Or(r.stored, &runs.Run{ID: r.ID, Lab: runs.Lab{Reporter: runs.Silent{}}})
	inner.Experiment, inner.History, inner.TestError, inner.Info.Steps = specOf(r.Experiment).Copy(), r.History, r.TestError, r.Steps
	return &inner
}

// String is a line on the run and its error, and one for its channels and for each warning.
func (r *Run) String() string {
	lines := []string{fmt.Sprintf("%s: test error %.2e after %d steps, with %d parameters (run %s)",
		catalogue.Title(specOf(r.Experiment)), r.TestError, r.Steps, r.Parameters, r.ID)}
	if parent := r.Experiment.Parent.Run; parent != "" {
		lines[0] += ", from run " + parent
	}
	if r.stored != nil && r.stored.Info.KeepsBest {
		lines = append(lines, fmt.Sprintf("It has the weights of step %d, where the validation error was lowest.", r.KeptStep))
	}
	if len(r.ChannelErrors) > 1 {
		lines = append(lines, "Each channel's error: "+strings.Trim(fmt.Sprintf("%.2e", r.ChannelErrors), "[]"))
	}
	if steps := len(r.RolloutErrors); steps > 0 && r.stored != nil && steps <= len(r.stored.Info.Drift.Persistence) {
		lines = append(lines, fmt.Sprintf("That is the error of one step. Rolled out, it is %.2e at step %d, where persistence has %.2e.",
			r.RolloutErrors[steps-1], steps, r.stored.Info.Drift.Persistence[steps-1]))
	}
	return strings.Join(append(lines, r.Warnings...), "\n")
}

// Network is the trained model on the device. If you change its weights, Predict, Weights, views and
// analyses all follow, while TestError and TestErrors stay those of the stored run, and Export refuses.
func (r *Run) Network() (*fit.Network, error) { return r.stored.Network() }

// Start is what Experiment.From takes of the run.
func (r *Run) Start() (experiment.Start, error) { return r.inner().Start() }

// Weights are the weights that Predict uses, by name.
func (r *Run) Weights() (map[string]dataset.Array, error) { return r.stored.Weights() }

// Predict applies the trained model to a set, on any grid that the model allows. It warns of inputs
// that lie far outside those of training. With the error [fit.ErrUnconverged] it gives the predictions too.
func (r *Run) Predict(ctx context.Context, set dataset.Set) (dataset.Array, error) {
	views.Warn(r.stored, set)
	return r.stored.Predict(ctx, set)
}

// Rollout starts from the first states of a set's trajectories, as many as the run's History, and predicts the
// next ones: [samples, steps, grid…, channels]. With the error [fit.ErrBlownUp] it gives them too.
func (r *Run) Rollout(ctx context.Context, set dataset.Set, steps int) (dataset.Array, error) {
	views.Warn(r.stored, set)
	return r.stored.Rollout(ctx, set, steps)
}

// TestErrors is the relative L2 error of each test sample, or of each step of each test trajectory.
func (r *Run) TestErrors() ([]float64, error) { return r.stored.TestErrors() }

// SnapshotSteps lists the steps at which the weights were kept.
func (r *Run) SnapshotSteps() (steps []int) { return r.stored.SnapshotSteps() }

// Snapshot is the weights after one of SnapshotSteps.
func (r *Run) Snapshot(step int) (map[string]dataset.Array, error) { return r.stored.Snapshot(step) }

// Export copies the run and its finished analyses to a new folder of safetensors and JSON, as `oplab runs export` does.
// Python reads it without oplab, and `oplab runs import` adds it to another store.
func (r *Run) Export(dir string) error { return r.stored.Export(dir) }
