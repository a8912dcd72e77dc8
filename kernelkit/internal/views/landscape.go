package views

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/plotting"
)

var errNoSurface = errors.New("there is no surface to show: make one with Landscape")

// contourLevels is how many contours span the colour scale.
const contourLevels = 14

func LandscapeContours(surfaces ...LossSurface) kernelkit.View {
	return func() (any, error) {
		grid, scale, err := landscapeGrid(surfaces, 95)
		for _, s := range surfaces {
			grid.Panels = append(grid.Panels, contours(s, scale))
		}
		return grid, err
	}
}

func LandscapeReliefs(surfaces ...LossSurface) kernelkit.View {
	return func() (any, error) {
		grid, scale, err := landscapeGrid(surfaces, 100)
		grid.Cols, grid.Size = 2, plotting.Size{Width: 7.4, Height: min(0.7+2.7*float64(len(surfaces)), 20)}
		for _, s := range surfaces {
			flat := contours(s, scale)
			grid.Panels = append(grid.Panels, flat,
				plotting.Surface{XLabel: flat.X.Label, YLabel: flat.Y.Label, Xs: s.A, Ys: s.B, Z: s.Errors, Color: scale, Series: flat.Series, FromRight: true})
		}
		return grid, err
	}
}

// landscapeGrid has no panels yet. Its scale ends at a percentile of the nodes' errors.
func landscapeGrid(surfaces []LossSurface, percentile int) (plotting.Grid, plotting.ColorScale, error) {
	var all []float64
	for _, s := range surfaces {
		if len(s.Errors) == 0 {
			return plotting.Grid{}, plotting.ColorScale{}, errNoSurface
		}
		all = append(all, slices.Concat(s.Errors...)...)
	}
	if len(surfaces) == 0 {
		return plotting.Grid{}, plotting.ColorScale{}, errNoSurface
	}
	scale := plotting.ColorScale{Label: "relative error", Log: true}
	all = slices.DeleteFunc(all, func(v float64) bool { return !(v > 0) || math.IsInf(v, 1) })
	slices.Sort(all)
	if top := min(len(all)*percentile/100, len(all)-1); top > 0 && all[0] < all[top] {
		scale.Min, scale.Max = all[0], all[top]
	}
	return plotting.Grid{Title: landscapesTitle(surfaces), ShareX: true, ShareY: true, ShareColor: true}, scale, nil
}

// landscapesTitle names the problem, the preset and the samples, where the surfaces agree on them.
func landscapesTitle(surfaces []LossSurface) string {
	var titles []string
	for _, s := range surfaces {
		part, problem := "training", ""
		if s.Plane().Test {
			part = "test"
		}
		if e := s.Experiment(); e.Name != "" {
			problem = fmt.Sprintf(" of %s (%s)", catalogue.ProblemName(e), e.Preset)
		}
		titles = appendNew(titles, fmt.Sprintf("Error on %d %s samples%s", s.Samples, part, problem))
	}
	if len(titles) > 1 {
		return "Errors on different samples"
	}
	return titles[0]
}

func contours(s LossSurface, scale plotting.ColorScale) plotting.Heatmap {
	axis := "PC %d"
	if s.Plane().Random {
		axis = "random direction %d"
	}
	h := plotting.Heatmap{Title: s.Label, X: plotting.Axis{Label: fmt.Sprintf(axis, 1)}, Y: plotting.Axis{Label: fmt.Sprintf(axis, 2)},
		Xs: s.A, Ys: s.B, Z: s.Errors, Color: scale, Equal: true, Smooth: true}
	if scale.Min > 0 {
		h.Contours = floats.LogSpan(make([]float64, contourLevels+1), scale.Min, scale.Max)[1:]
	}
	if along := s.Path.Coordinates; len(along) >= 2 {
		h.Series = []plotting.Series{{Label: "training path", X: along[0], Y: along[1], Color: plotting.Red, Marker: plotting.Circle, Width: 1}}
	}
	h.Series = append(h.Series, plotting.Series{Label: "last weights", X: []float64{0}, Y: []float64{0}, Color: plotting.White, Style: plotting.Points, Marker: plotting.Star, Width: 1.2})
	return h
}

func LandscapeShapes(surfaces ...LossSurface) kernelkit.View {
	return func() (any, error) {
		grid, _, err := landscapeGrid(surfaces, 100)
		if err != nil {
			return nil, err
		}
		table := kernelkit.Table{Title: grid.Title,
			Columns: []string{"Surface", "At the origin", "Lowest", "Highest", "Basin", "Convexity", "Larger curvature", "Smaller curvature", "Minima", "Width"},
			Note: "Basin: the share of the grid within twice the lowest error. Convexity: the share of second differences along rows and columns that are not negative. " +
				"Curvatures: at the origin, over one cell. Minima: inner nodes below all their neighbours. " +
				"Highest and Basin compare only between equal widths."}
		for _, s := range surfaces {
			shape, err := s.Shape()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.Label, err)
			}
			table.Add(s.Label, shape.Origin, shape.Lowest, shape.Highest, shape.Basin, shape.Convexity, shape.Curvatures[0], shape.Curvatures[1], len(shape.Minima), s.A[len(s.A)-1]-s.A[0])
		}
		return table, nil
	}
}
