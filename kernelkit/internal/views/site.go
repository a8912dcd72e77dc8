package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// filledPoints is the fewest points of an output whose triangles are coloured, in place of dots.
const filledPoints = 64

// site is where one sample's field lies, on a grid or at points. It draws one channel there.
type site struct {
	// coordinates are those of the nodes along each axis, or of every point.
	coordinates [][]float64
	axes        []plotting.Axis
	scattered   bool
	fill, equal bool
}

func (p samplePanels) inputSite(i int) site {
	if p.set.Points.Len() > 0 {
		return p.pointSite(p.set.Points, i, true)
	}
	s := site{equal: p.labels.Downwards}
	for axis := range p.set.Grid() {
		name, coordinates := p.axis(i, axis)
		s.axes, s.coordinates = append(s.axes, name), append(s.coordinates, coordinates)
	}
	return s
}

func (p samplePanels) outputSite(i int) (s site) {
	g := p.set.Geometry()
	if g.TargetGrid == nil && p.prediction.Len() > 0 {
		if grid := p.prediction.Shape[1 : len(p.prediction.Shape)-1]; !slices.Equal(grid, g.Grid) {
			g.TargetGrid = grid
		}
	}
	switch {
	case g.TargetDimensions > 0:
		s = p.pointSite(p.set.TargetPoints, i, p.labels.TargetAxes == nil && (g.Grid == nil || g.TargetDimensions == len(p.inputSite(i).axes)))
	case g.TargetGrid == nil:
		s = p.inputSite(i)
	default:
		for axis, n := range g.TargetGrid {
			name := label(p.labels.TargetAxes, axis, "output axis")
			if g.Grid == nil && p.labels.TargetAxes == nil {
				name = label(p.labels.Axes, axis, "axis")
			}
			s.axes, s.coordinates = append(s.axes, plotting.Axis{Label: name}), append(s.coordinates, plotting.Linspace(0, 1, n))
		}
	}
	s.fill = s.scattered && len(s.coordinates[0]) >= filledPoints
	return s
}

func (p samplePanels) pointSite(points dataset.Array, i int, labelled bool) site {
	if len(points.Shape) == 3 {
		points = points.At(i)
	}
	s := site{scattered: true}
	for axis := range points.Shape[1] {
		name := label(p.labels.TargetAxes, axis, "output coordinate")
		if labelled {
			name = label(p.labels.Axes, axis, "coordinate")
		}
		s.axes, s.coordinates = append(s.axes, plotting.Axis{Label: name}), append(s.coordinates, points.Channel(axis).Floats())
	}
	return s
}

// planes is the number of pictures that show a field here: in 3D, one through the middle of each axis.
func (s site) planes() int {
	if len(s.axes) == 3 {
		return 3
	}
	return 1
}

// series is a 1D field, in the order of its coordinate.
func (s site) series(z dataset.Array, look plotting.Series) plotting.Series {
	if look.X, look.Y = s.coordinates[0], z.Floats(); !s.scattered {
		return look
	}
	var order []int
	for at, x := range look.X {
		if !math.IsNaN(x) {
			order = append(order, at)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(look.X[a], look.X[b]) })
	if look.X, look.Y = picked(look.X, order), picked(look.Y, order); len(order) < filledPoints && look.Style == plotting.Solid {
		look.Marker = plotting.Circle
	}
	return look
}

func picked(values []float64, rows []int) []float64 {
	some := make([]float64, len(rows))
	for i, row := range rows {
		some[i] = values[row]
	}
	return some
}

// panel draws a field, or one of its planes. It is nil where no value is known.
func (s site) panel(title string, z dataset.Array, scale plotting.ColorScale, plane int) plotting.Figure {
	if len(s.axes) == 3 {
		var at string
		s, z, at = s.slice(z, plane)
		title += "\n" + at
	}
	switch {
	case len(known(z.Floats())) == 0:
		return nil
	case len(s.axes) == 1:
		return plotting.Lines{Title: title, X: s.axes[0], Y: plotting.Axis{Label: scale.Label}, Series: []plotting.Series{s.series(z, plotting.Series{Color: plotting.Blue})}}
	case s.scattered:
		return plotting.Scatter{Title: title, X: s.axes[0], Y: s.axes[1], Xs: s.coordinates[0], Ys: s.coordinates[1], Z: z.Floats(), Color: scale, Fill: s.fill}
	}
	return plotting.Heatmap{Title: title, X: s.axes[1], Y: s.axes[0], Xs: s.coordinates[1], Ys: s.coordinates[0], Z: z.Rows(), Color: scale, Equal: s.equal}
}

// slice is the plane across the middle of an axis. Of points it has those nearest to it: as many as a cube of them would have in a layer, twice over.
func (s site) slice(z dataset.Array, axis int) (_ site, plane dataset.Array, at string) {
	along, name := s.coordinates[axis], s.axes[axis].Label
	s.axes, s.coordinates = slices.Delete(slices.Clone(s.axes), axis, axis+1), slices.Delete(slices.Clone(s.coordinates), axis, axis+1)
	if !s.scattered {
		plane = dataset.Array{Shape: []int{len(s.coordinates[0]), len(s.coordinates[1])}}
		stride := []int{z.Shape[1] * z.Shape[2], z.Shape[2], 1}[axis]
		for node, v := range z.Values {
			if node/stride%len(along) == len(along)/2 {
				plane.Values = append(plane.Values, v)
			}
		}
		return s, plane, fmt.Sprintf("%s = %.3g", name, along[len(along)/2])
	}
	var rows []int
	for row, x := range along {
		if !math.IsNaN(x) {
			rows = append(rows, row)
		}
	}
	middle := (slices.Min(known(along)) + slices.Max(known(along))) / 2
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(math.Abs(along[a]-middle), math.Abs(along[b]-middle)) })
	rows = rows[:min(len(rows), int(2*math.Pow(float64(len(rows)), 2.0/3)))]
	s.coordinates, s.fill = [][]float64{picked(s.coordinates[0], rows), picked(s.coordinates[1], rows)}, false
	return s, dataset.NewArray(picked(z.Floats(), rows)), fmt.Sprintf("%s ≈ %.3g", name, middle)
}

// known is the values that are not NaN.
func known(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// largest is max|v| over them.
func largest(values []float64) (peak float64) {
	for _, v := range known(values) {
		peak = max(peak, math.Abs(v))
	}
	return peak
}
