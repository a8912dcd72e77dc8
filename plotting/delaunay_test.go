package plotting

import (
	"math/rand/v2"
	"testing"
)

// Sites drawn from a coarse lattice repeat, and lie on common lines and circles.
func TestDelaunayTilesASquareWithEmptyCircles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, side := range []int64{1, 2, 4, 8, 16} {
		for _, count := range []int{0, 1, 5, 40, 300} {
			sites := []site{{0, 0}, {side, 0}, {0, side}, {side, side}}
			for range count {
				sites = append(sites, site{random.Int64N(side + 1), random.Int64N(side + 1)})
			}
			large := make([]site, len(sites))
			for i, s := range sites {
				large[i] = site{s.x * latticeSide / side, s.y * latticeSide / side}
			}
			var area int64
			for _, corners := range delaunay(large) {
				a, b, c := sites[corners[0]], sites[corners[1]], sites[corners[2]]
				area += turn(a, b, c)
				for _, p := range sites {
					square := func(q site) int64 { return (q.x-p.x)*(q.x-p.x) + (q.y-p.y)*(q.y-p.y) }
					if turn(a, b, c) <= 0 || square(a)*turn(p, b, c)+square(b)*turn(p, c, a)+square(c)*turn(p, a, b) > 0 {
						t.Fatalf("side %d, %d sites: %v %v %v is flat, or its circle holds %v", side, count, a, b, c, p)
					}
				}
			}
			if area != 2*side*side {
				t.Errorf("side %d, %d sites: the triangles have the area %d/2", side, count, area)
			}
		}
	}
}
