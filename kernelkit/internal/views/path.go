package views

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/plotting"
)

// mostComponents keeps a matrix of paths legible.
const mostComponents = 8

func checkPaths(paths []Path, components int) error {
	if len(paths) == 0 {
		return errors.New("there is no path to show: make one with TrainingPath")
	}
	for _, p := range paths {
		if have := min(len(p.Coordinates), len(p.Shares)); have < components {
			return fmt.Errorf("the path %q has %d principal components, and %d are needed: show fewer, or keep more Snapshots", p.Label, have, components)
		}
	}
	return nil
}

func PathMatrix(n int, paths ...Path) kernelkit.View {
	return func() (any, error) {
		if n < 1 || n > mostComponents {
			return nil, fmt.Errorf("a matrix of %d components cannot be drawn: choose 1 to %d", n, mostComponents)
		}
		if err := checkPaths(paths, n); err != nil {
			return nil, err
		}
		side := 1.2 + 1.3*float64(max(n, 3))
		grid := plotting.Grid{Title: "Principal components (on the diagonal, against time)", Cols: n, Size: plotting.Size{Width: side, Height: side}}
		for row := range n {
			for column := range n {
				grid.Panels = append(grid.Panels, pathPanel(paths, n, row, column))
			}
		}
		return grid, nil
	}
}

func pathPanel(paths []Path, n, row, column int) plotting.Lines {
	// Only the panels at the edges have numbers. The others of their row or column hold the same values.
	panel := plotting.Lines{X: plotting.Axis{Hide: row < n-1}, Y: plotting.Axis{Hide: column > 0}}
	if column == 0 {
		panel.Y.Label = fmt.Sprint("PC ", row+1)
	}
	if row == n-1 {
		panel.X.Label = fmt.Sprint("PC ", column+1)
	}
	for k, p := range paths {
		along := p.AlignedTo(paths[0].Path).Coordinates
		series := plotting.Series{Label: p.Label, X: along[column], Y: along[row], Color: plotting.Palette(k), Marker: plotting.Circle, Width: 0.7}
		panel.Series = append(panel.Series, series)
	}
	if row == column {
		panel.X.Hide = true
		for k, series := range panel.Series {
			panel.Series[k].X, panel.Series[k].Width = plotting.Linspace(0, 1, len(series.Y)), 0.5
		}
	}
	return panel
}

func PathVariance(paths ...Path) kernelkit.View {
	return func() (any, error) {
		if err := checkPaths(paths, 1); err != nil {
			return nil, err
		}
		each := plotting.Lines{X: plotting.Axis{Label: "component"}, Y: plotting.Axis{Label: "share of the variance", Log: true}}
		sum := plotting.Lines{X: plotting.Axis{Label: "components"}, Y: plotting.Axis{Label: "their share together"}}
		for k, p := range paths {
			shares := p.Shares[:min(len(p.Shares), 12)]
			series := plotting.Series{Label: p.Label, X: study.Multiples(1, 1, len(shares)), Y: shares, Color: plotting.Palette(k), Marker: plotting.Circle}
			each.Series = append(each.Series, series)
			series.Y = floats.CumSum(make([]float64, len(shares)), shares)
			sum.Series = append(sum.Series, series)
		}
		return plotting.Grid{Title: "Explained variance", Panels: []plotting.Figure{each, sum}}, nil
	}
}
