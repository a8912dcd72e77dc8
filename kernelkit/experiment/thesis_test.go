package experiment_test

import (
	"testing"

	"github.com/oplab/oplab/kernelkit/experiment"
)

// The transformer must beat the Adam row of Table 4.1, and Memory the better row.
func TestTheLongRecordBeatsTable41(t *testing.T) {
	compared := 0
	for _, r := range must(experiment.ReadRecord("thesis-long")).Results {
		e := experiment.Named(r.Experiment, experiment.Long).WithModel(r.Model)
		adam, lion := e.Published[0].Error, e.Published[1].Error
		if target, ours := map[string]float64{"transformer": adam, "memory": min(adam, lion)}[r.Model]; ours {
			if compared++; r.Failure != "" || r.TestError >= target || r.Steps != e.Recipe.Steps() {
				t.Errorf("%s on %s records %g in %d steps: want below %g in the preset's %d", r.Model, r.Experiment, r.TestError, r.Steps, target, e.Recipe.Steps())
			}
		}
	}
	if compared != 14 {
		t.Errorf("the record holds %d of the 14 runs", compared)
	}
}
