package catalogue

import (
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
)

const (
	// fewSensors is the most shared points that a DeepONet is the default for, and fewNodes the shortest axis that suits an FNO.
	fewSensors, fewNodes = 128, 8
	// batchNodes bounds a step's work on the kinds of data whose samples are often large.
	batchNodes = 1 << 15
)

// defaultModel names the model that suits a user's data.
func defaultModel(p datafiles.OwnProblem) string {
	form := p.Form
	switch {
	case form.Dimensions > 0 && (form.OwnPoints || form.TargetGrid == nil || p.Grid[0] > fewSensors):
		return "transolver"
	case form.Dimensions > 0, form.TargetDimensions > 0 && form.TargetDimensions != len(p.Grid):
		return "deeponet"
	case form.TargetGrid != nil && form.TargetDimensions == 0 && slices.Min(form.TargetGrid) < fewNodes:
		return "deeponet"
	}
	return "fno"
}

// modelGrid is the grid that a model of one grid works on, or the number of points.
func modelGrid(p datafiles.OwnProblem) []int {
	if p.Form.TargetGrid != nil && (p.Form.TargetDimensions == 0 || p.Grid == nil) {
		return p.Form.TargetGrid
	}
	return p.Grid
}

// suit adapts a model and its recipe, which were sized for pairs on a 1D or 2D grid, to data of another form.
func suit(e spec.Experiment, p datafiles.OwnProblem) spec.Experiment {
	form, grid := p.Form, modelGrid(p)
	if len(grid) < 3 && form.TargetGrid == nil && form.Dimensions+form.Times == 0 {
		return e
	}
	phase := &e.Recipe[0]
	phase.Batch = min(max(batchNodes/samples.Size(grid), 2), phase.Batch)
	switch model := e.Model.(type) {
	case operators.Transformer:
		model.Tokens, phase.Queries = nil, 0
		if nodes := samples.Size(p.Grid); form.Dimensions == 0 && nodes > 1024 && len(p.Grid) > 1 {
			for _, n := range p.Grid {
				model.Tokens = append(model.Tokens, max(min(n, map[int]int{2: 32, 3: 10}[len(p.Grid)]), 2))
			}
		}
		if model.Tokens != nil && form.Times == 0 {
			phase.Queries = 1024
		}
		e.Model = model
	case operators.UNet:
		if len(grid) == 3 {
			phase.Batch = min(phase.Batch, 4)
		}
	case operators.DeepONet:
		if p.Grid == nil {
			model.Sensors = 1
		}
		e.Model = model
	}
	if wrapped := e.Model; datafiles.TraitsOf(p).Periodic && setting.Set(&wrapped, "Periodic", true) == nil && setting.Set(&wrapped, "HalfOpen", true) == nil {
		e.Model = wrapped
	}
	if form.Times > 0 && samples.Size(grid) <= fewSensors { // windows are many, and these are cheap
		phase.Batch, phase.Rate = 64, 1e-2
	}
	return e
}
