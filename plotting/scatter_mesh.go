package plotting

import (
	"math"
	"slices"
)

// cover returns the Delaunay triangles of points, less those that span a hole or a bay.
// Points on one line have none. With equal, a unit is equally long on both axes.
func cover(points []point, equal bool) []triangle {
	sites := onLattice(points, equal)
	triangles, area := withoutGaps(sites, delaunay(sites)), 0.0
	for _, t := range triangles {
		area += float64(turn(sites[t[0]], sites[t[1]], sites[t[2]])) / 2
	}
	if area < 1e-4*latticeSide*latticeSide { // a line, but for rounding
		return nil
	}
	return triangles
}

// onLattice keeps the points' proportions, unless their ranges are so unlike that the axes must have different units.
func onLattice(points []point, equal bool) []site {
	b := box{points[0].x, points[0].y, points[0].x, points[0].y}
	for _, p := range points {
		b = box{min(b.left, p.x), min(b.bottom, p.y), max(b.right, p.x), max(b.top, p.y)}
	}
	width, height := b.width(), b.height()
	if longer := max(width, height); equal || longer <= 10*min(width, height) {
		width, height = longer, longer
	}
	snap := func(offset, length float64) int64 {
		if length == 0 {
			return 0
		}
		return int64(math.Round(offset / length * latticeSide))
	}
	sites := make([]site, len(points))
	for i, p := range points {
		sites[i] = site{snap(p.x-b.left, width), snap(p.y-b.bottom, height)}
	}
	return sites
}

// withoutGaps drops the wide triangles, except in groups so small that random points have them by chance.
func withoutGaps(sites []site, triangles []triangle) []triangle {
	const fewestInGap = 6
	wide, touching := wideTriangles(sites, triangles), map[int][]int{}
	for k, t := range triangles {
		for _, i := range t {
			if wide[k] {
				touching[i] = append(touching[i], k)
			}
		}
	}
	var kept []triangle
	seen := make([]bool, len(triangles))
	for first := range triangles {
		if seen[first] {
			continue
		}
		seen[first] = true
		group := []triangle{triangles[first]}
		for g := 0; wide[first] && g < len(group); g++ {
			for _, i := range group[g] {
				for _, k := range touching[i] {
					if !seen[k] {
						seen[k], group = true, append(group, triangles[k])
					}
				}
				delete(touching, i)
			}
		}
		if len(group) < fewestInGap {
			kept = append(kept, group...)
		}
	}
	return kept
}

// wideTriangles marks those whose circle, which holds no site, is much larger than the spacing at all three
// corners. A site's spacing is the largest of its triangles' circles that is not much larger than their
// smallest: it follows a graded or stretched mesh, but not a hole at whose edge the site lies.
func wideTriangles(sites []site, triangles []triangle) []bool {
	const much = 2.5
	radii := make([]float64, len(triangles))
	smallest, spacing := slices.Repeat([]float64{math.Inf(1)}, len(sites)), make([]float64, len(sites))
	for k, t := range triangles {
		radii[k] = circumradius(sites[t[0]], sites[t[1]], sites[t[2]])
		for _, i := range t {
			smallest[i] = min(smallest[i], radii[k])
		}
	}
	for k, t := range triangles {
		for _, i := range t {
			if radii[k] <= much*smallest[i] {
				spacing[i] = max(spacing[i], radii[k])
			}
		}
	}
	wide := make([]bool, len(triangles))
	for k, t := range triangles {
		wide[k] = radii[k] > much*max(spacing[t[0]], spacing[t[1]], spacing[t[2]])
	}
	return wide
}

func circumradius(a, b, c site) float64 {
	length := func(p, q site) float64 { return math.Hypot(float64(p.x-q.x), float64(p.y-q.y)) }
	return length(a, b) * length(b, c) * length(c, a) / float64(2*turn(a, b, c))
}
