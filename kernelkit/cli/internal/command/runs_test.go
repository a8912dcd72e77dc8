package command

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
)

func TestARunTravelsWithItsLandscapes(t *testing.T) {
	workInNewFolder(t)
	e := experiment.Named("smooth-1", experiment.Smoke).WithPath()
	e.Model, e.Recipe = operators.FNO{Width: 8, Modes: 2, Blocks: 1}, fit.Recipe{{Steps: 8, Batch: 4, Rate: 1e-2}}
	surfaces := func(ctx context.Context) (all []lab.LossSurface) {
		for _, plane := range []lab.Plane{{}, {Random: true}} {
			run, err := lab.Train(ctx, e)
			if err != nil {
				t.Fatal(err)
			}
			surface, err := lab.Landscape(ctx, run, plane)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, surface)
		}
		return all
	}
	want, run := surfaces(t.Context()), kernelkit.Must(lab.Train(t.Context(), e))
	oplab(t, "runs export "+run.ID+" exported")
	t.Setenv("OPLAB_STORE", t.TempDir())
	oplab(t, "runs import exported")

	stopped, stop := context.WithCancel(t.Context())
	stop() // so that nothing can be computed
	if got := surfaces(stopped); !reflect.DeepEqual(got, want) {
		t.Errorf("after the import the surfaces are %v, not %v", got, want)
	}
	var text, asJSON, errs strings.Builder
	Execute(nil, []string{"runs"}, &text, &errs)
	Execute(nil, []string{"runs", "--json"}, &asJSON, &errs)
	var entries []storedEntry
	if err := json.Unmarshal([]byte(asJSON.String()), &entries); err != nil || len(entries) != 4 || entries[0].ID != run.ID {
		t.Fatalf("the store lists %s%s (%v)", &asJSON, &errs, err)
	}
	for i, label := range []string{"training path", "principal landscape 7×7", "random landscape 7×7"} {
		if entries[i+1].Run != run.ID || !strings.Contains(text.String(), "└ "+label+"  ") {
			t.Errorf("the %s is not under its run:\n%s", label, &text)
		}
	}
}
