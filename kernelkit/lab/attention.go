package lab

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// FeatureMaps shows |KᵀV| of each encoder layer's first head, with a column for
// each sample and each panel scaled by its largest entry. The maps relate
// channels to channels, not times to times.
func FeatureMaps(run *Run, set dataset.Set) kernelkit.View {
	return func() (any, error) {
		if err := checkDrawable(set); err != nil {
			return nil, err
		}
		network, err := run.Network()
		if err != nil {
			return nil, err
		}
		layers, err := analysis.EncoderAttention(kernelkit.Context(), network, set)
		if err != nil {
			return nil, err
		}
		grid := plotting.Grid{Title: "|K^{T}V| of the " + title(run.Experiment), Cols: set.Len(), ShareX: true, ShareY: true, ShareColor: true}
		for l, layer := range layers {
			grid.RowLabels = append(grid.RowLabels, fmt.Sprint("layer ", l+1))
			for i := range set.Len() {
				features := layer.Features(i, 0)
				features.Apply(func(_, _ int, v float64) float64 { return max(v, -v) }, features)
				features.Scale(1/mat.Max(features), features)
				panel := plotting.Heatmap{X: plotting.Axis{Label: "value channel"}, Y: plotting.Axis{Label: "key channel", Reverse: true}, Equal: true,
					Z: plotting.Rows(features.RawMatrix().Data, features.RawMatrix().Cols), Color: plotting.ColorScale{Label: "share of the largest", Map: plotting.Blues, Max: 1}}
				if l == 0 {
					panel.Title = paramsText(set, i, run.Experiment.Problem.Labels())
				}
				grid.Panels = append(grid.Panels, panel)
			}
		}
		return grid, nil
	}
}
