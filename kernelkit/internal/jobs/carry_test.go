package jobs

import (
	"reflect"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/analysis"
)

type wrapped struct {
	operators.Model
	Hidden int `json:"-"`
}

func TestWhereAJobLeavesItsProgram(t *testing.T) {
	setting.Declare(wrapped{})
	for _, c := range []struct {
		model operators.Model
		want  sweep.Entrance
		known bool
	}{
		{operators.FNO{Width: 3}, sweep.AtStart, true},
		{analysis.Constrained{Width: 3}, sweep.AtStart, true},
		{wrapped{Model: operators.Mean{}}, sweep.AtCall, true},
		{undeclared{}, sweep.AtCall, false},
	} {
		origin := spec.Origin{Name: "smooth-1", Extreme: true}
		text, entrance, err := Worker{}.Pack(work{experiment: spec.Experiment{Model: c.model}.Begin(nil, origin, false)})
		if err != nil || entrance != c.want {
			t.Errorf("%#v enters at %d, want %d: %v", c.model, entrance, c.want, err)
		}
		back, err := Worker{}.Unpack(text)
		if (err == nil) != c.known || c.known && (!reflect.DeepEqual(back.(work).experiment.Model, c.model) || back.(work).experiment.Origin() != origin) {
			t.Errorf("%#v came back as %#v: %v", c.model, back, err)
		}
	}
}

type undeclared struct{ operators.Mean }
