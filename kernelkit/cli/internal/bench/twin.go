package bench

import (
	"github.com/oplab/oplab/operators"
)

// twin describes a model and its work to the Python twins in peers/.
type twin struct {
	Model    string `json:"model"`
	Grid     []int  `json:"grid"`
	Channels int    `json:"channels"`
	Outputs  int    `json:"outputs"`
	Batch    int    `json:"batch"`

	Samples int     `json:"samples,omitempty"` // from which each batch is drawn
	Rate    float64 `json:"rate,omitempty"`    // Adam's
	Predict bool    `json:"predict"`

	Width        int   `json:"width,omitempty"`
	RotaryScales []int `json:"rotary_scales,omitempty"` // one for each encoder layer
	CrossHeads   int   `json:"cross_heads,omitempty"`
	Propagators  int   `json:"propagators"`
	Galerkin     bool  `json:"galerkin"`
	Plain        bool  `json:"plain"`

	Padding int     `json:"padding"`
	Stages  []stage `json:"stages,omitempty"`

	ours operators.Model
}

type stage struct {
	Blocks int `json:"blocks"`
	Width  int `json:"width"`
	Modes  int `json:"modes"`
}

// The twins' sizes are written out, not read from our models, so that a changed default fails the tests.
var (
	thesisTransformer = twin{ours: operators.ThesisTransformer(), Model: "transformer", Channels: 2, Outputs: 1,
		Width: 96, RotaryScales: []int{8, 4, 4, 1}, CrossHeads: 8, Propagators: 3, Plain: true}
	smallTransformer = twin{ours: operators.Transformer{}, Model: "transformer", Channels: 2, Outputs: 1,
		Width: 48, RotaryScales: []int{8, 1}, CrossHeads: 1, Galerkin: true}

	fno      = fourierTwin("fno", operators.FNO{}, stage{4, 36, 12})
	sfno     = fourierTwin("sfno", operators.SFNO{}, stage{4, 36, 12})
	sfnoEps1 = fourierTwin("sfno-eps1", operators.SFNOEps1{}, stage{4, 36, 12})
	sfnoEps2 = fourierTwin("sfno-eps2", operators.SFNOEps2{}, stage{3, 30, 12}, stage{3, 30, 12}, stage{9, 32, 16}, stage{3, 38, 14})
)

// fourierTwin has the two outputs of the paper's second experiment.
func fourierTwin(name string, ours operators.Model, stages ...stage) twin {
	return twin{ours: ours, Model: name, Channels: 1, Outputs: 2, Padding: 9, Stages: stages}
}

// on sets the batch size and the grid.
func (t twin) on(batch int, grid ...int) twin {
	t.Batch, t.Grid = batch, grid
	return t
}

// oneOutput has the target, and so the projection, of the paper's first experiment.
func (t twin) oneOutput() twin {
	t.Outputs = 1
	return t
}
