package views

import (
	"reflect"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/plotting"
)

func Curves(runs ...*Run) kernelkit.View {
	return func() (any, error) {
		grid := plotting.Grid{ShareY: true}
		for _, run := range runs {
			grid.Panels = append(grid.Panels, curve(run.Experiment, run.Info.Steps, run.History))
		}
		if len(runs) == 1 {
			return grid.Panels[0], nil
		}
		return grid, nil
	}
}

func curve(e spec.Experiment, steps int, history []fit.Point) plotting.Lines {
	train, validation := plotting.Series{Label: "training loss"}, plotting.Series{Label: "validation error"}
	for _, p := range history {
		validation.X, validation.Y = append(validation.X, float64(p.Step)), append(validation.Y, p.Validation)
		if p.Step > 0 {
			train.X, train.Y = append(train.X, float64(p.Step)), append(train.Y, p.Train)
		}
	}
	figure := plotting.Lines{Title: catalogue.Title(e) + "\n" + recipeName(e.Recipe), X: plotting.Axis{Label: "step", Max: float64(steps)},
		Y: plotting.Axis{Label: "relative L2 error", Log: true}, Series: []plotting.Series{train, validation}}
	for i := 1; i < len(e.Recipe); i++ {
		if name := recipeName(e.Recipe[i : i+1]); name != recipeName(e.Recipe[i-1:i]) {
			figure.VLines = append(figure.VLines, plotting.Reference{At: float64(e.Recipe[:i].Steps()), Label: name + " starts"})
		}
	}
	if len(train.X) == 0 {
		validation.Marker = plotting.Circle
		figure.Series = []plotting.Series{validation}
	}
	return figure
}

// recipeName lists the optimizers of the phases.
func recipeName(recipe fit.Recipe) string {
	var names []string
	for _, phase := range recipe {
		name := "Adam"
		if phase.Optimizer != nil {
			name = reflect.Indirect(reflect.ValueOf(phase.Optimizer)).Type().Name()
		}
		names = append(names, strings.Replace(name, "LBFGS", "L-BFGS", 1))
	}
	return strings.Join(slices.Compact(names), ", then ")
}
