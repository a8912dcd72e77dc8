package plotting_test

import (
	"fmt"
	"io"
	"math"

	"github.com/oplab/oplab/plotting"
)

func ExampleLines() {
	t := plotting.Linspace(0, 5, 200)
	figure := plotting.Lines{
		X: plotting.Axis{Label: "t (s)"},
		Y: plotting.Axis{Label: "u", Log: true},
		Series: []plotting.Series{
			plotting.Curve("e^{−t}", t, func(t float64) float64 { return math.Exp(-t) }),
			{Label: "measured", X: []float64{1, 3}, Y: []float64{0.4, 0.05}, Style: plotting.Points},
		},
	}
	// figure.Save("decay.pdf") writes a file; kernelkit.Show(figure) shows it in a notebook.
	fmt.Println(plotting.Describe(figure), plotting.Write(io.Discard, figure, "pdf"))
	// Output: u against t (s) <nil>
}

func ExampleGrid() {
	grid := plotting.Grid{ShareY: true, ShareColor: true}
	for i, field := range [][]float32{{0, 1, -1, 2, 0, 1}, {1, 0, -2, 1, 1, 0}} {
		grid.Panels = append(grid.Panels, plotting.Heatmap{
			Title: fmt.Sprint("sample ", i),
			Z:     plotting.Rows(field, 3),
			Y:     plotting.Axis{Label: "depth", Reverse: true},
			Color: plotting.ColorScale{Label: "Re p", Symmetric: true},
		})
	}
	fmt.Println(plotting.Describe(grid), plotting.Write(io.Discard, grid, "svg"))
	// Output: sample 0; sample 1 <nil>
}
