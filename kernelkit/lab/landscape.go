package lab

import (
	"context"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
)

// Plane is where [Landscape] measures a run's error: at θ + a·d₁ + b·d₂, with θ the
// last weights. Its zero value has the first two principal components of the
// training path for d₁ and d₂, so that a and b are distances between weights.
type Plane = study.Plane

// Path is a training path in its own principal components: its Label, Steps, Coordinates and Shares.
type Path = study.Path

// LossSurface is a run's Errors over the grid A × B of a [Plane], with its training Path. Its Label names it in figures.
type LossSurface study.LossSurface

func (s LossSurface) inner() study.LossSurface { return study.LossSurface(s) }

// String is a line on the surface.
func (s LossSurface) String() string { return s.inner().String() }

// Landscape measures the run's mean relative L2 error over a plane through its last
// weights, on the device. The surface is kept in the store, and saved row by row:
// after Stop, the next call goes on from the last whole row.
func Landscape(ctx context.Context, run *Run, plane Plane) (LossSurface, error) {
	found, err := study.Landscape(ctx, run.inner(), plane)
	return LossSurface(found), err
}

// TrainingPath is the run's snapshots in their principal components, as
// [analysis.PrincipalPath] defines them. Like Lara Benitez et al. (2023) it leaves
// out the untrained weights. The run needs snapshots: see [experiment.Experiment.WithPath].
// The result is kept in the store; making it takes memory for all the snapshots at once.
func TrainingPath(ctx context.Context, run *Run) (Path, error) {
	return study.TrainingPath(ctx, run.inner())
}

// LandscapeContours draws surfaces side by side, with their training paths. They
// share their axes, one logarithmic colour scale and one set of contours. The scale ends
// where 95% of the nodes lie below, so that a steep corner does not take up the colours.
func LandscapeContours(surfaces ...LossSurface) kernelkit.View {
	return views.LandscapeContours(each(surfaces, LossSurface.inner)...)
}

// LandscapeReliefs has a row for each surface: its contours, and beside them the
// same in three dimensions. All share one scale of colour and height, which holds the highest wall.
func LandscapeReliefs(surfaces ...LossSurface) kernelkit.View {
	return views.LandscapeReliefs(each(surfaces, LossSurface.inner)...)
}

// LandscapeShapes has a row for each surface, with the numbers of its [analysis.Shape].
func LandscapeShapes(surfaces ...LossSurface) kernelkit.View {
	return views.LandscapeShapes(each(surfaces, LossSurface.inner)...)
}

// PathMatrix plots each of the paths' first n principal components against each
// other, and on the diagonal against the share of training done. Every path has
// components of its own, with signs turned to agree with the first path's.
func PathMatrix(n int, paths ...Path) kernelkit.View { return views.PathMatrix(n, paths...) }

// PathVariance plots the share of each path's variance along each of its principal components, and the running sum.
func PathVariance(paths ...Path) kernelkit.View { return views.PathVariance(paths...) }
