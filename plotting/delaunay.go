package plotting

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// site is a point with whole coordinates from 0 to latticeSide, on which the tests of
// a triangulation are exact: rounding would break it on a grid or a circle.
type site struct{ x, y int64 }

const latticeSide = 1 << 26

// triangle lists three points by index, anticlockwise.
type triangle [3]int

// delaunay triangulates sites by Bowyer and Watson's insertion, inside a far triangle that is then
// removed, and with it some slivers along the hull. Of equal sites, only the last is used.
func delaunay(sites []site) []triangle {
	const far = 8 * latticeSide // the most that inCircle allows
	n := len(sites)
	m := mesh{
		sites:    append(slices.Clone(sites), site{-far, -far / 2}, site{far, -far / 2}, site{0, far}),
		faces:    []face{{corners: triangle{n, n + 1, n + 2}, across: [3]int{-1, -1, -1}}},
		startsAt: make([]int, n+3),
	}
	for _, i := range insertionOrder(sites) {
		m.insert(i)
	}
	var triangles []triangle
	for _, f := range m.faces {
		if slices.Max(f.corners[:]) < n {
			triangles = append(triangles, f.corners)
		}
	}
	return triangles
}

// insertionOrder lists the distinct sites in random rounds of doubling size, which keeps the changes
// to the mesh small, and along a Z curve in each round, which keeps the walks through it short.
func insertionOrder(sites []site) []int {
	keys, last := make([]int64, len(sites)), make(map[site]int, len(sites))
	for i, s := range sites {
		last[s] = i
		for bit := range bits.Len(latticeSide) {
			keys[i] |= (s.x>>bit&1 | s.y>>bit&1<<1) << (2 * bit)
		}
	}
	order := slices.DeleteFunc(rand.New(rand.NewPCG(1, 2)).Perm(len(sites)), func(i int) bool { return last[sites[i]] != i })
	for end := len(order); end > 1; end /= 2 {
		slices.SortFunc(order[end/2:end], func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	}
	return order
}

type face struct {
	corners triangle
	across  [3]int // the face beyond the edge from each corner to the next, or −1
	doomed  bool
}

type mesh struct {
	sites    []site
	faces    []face
	latest   int   // a face at the site that was inserted last
	startsAt []int // for each site on the rim of a cavity, the new face whose edge starts there
}

// locate walks to a face that holds p.
func (m *mesh) locate(p site) int {
	at := m.latest
	for edge := 0; edge < 3; edge++ {
		if f := &m.faces[at]; turn(m.sites[f.corners[edge]], m.sites[f.corners[(edge+1)%3]], p) < 0 {
			at, edge = f.across[edge], -1
		}
	}
	return at
}

// insert replaces the faces whose circles hold site i by a fan around it.
func (m *mesh) insert(i int) {
	p := m.sites[i]
	cavity, fan := append(make([]int, 0, 16), m.locate(p)), make([]face, 0, 16)
	m.faces[cavity[0]].doomed = true
	for k := 0; k < len(cavity); k++ {
		f := m.faces[cavity[k]]
		for edge, beyond := range f.across {
			switch {
			case beyond >= 0 && m.faces[beyond].doomed:
			case beyond >= 0 && m.inCircle(m.faces[beyond].corners, p):
				m.faces[beyond].doomed, cavity = true, append(cavity, beyond)
			default:
				fan = append(fan, face{corners: triangle{f.corners[edge], f.corners[(edge+1)%3], i}, across: [3]int{beyond}})
			}
		}
	}
	// A fan has two more faces than its cavity.
	places := append(cavity, len(m.faces), len(m.faces)+1)
	m.faces = append(m.faces, face{}, face{})
	for k, f := range fan {
		m.faces[places[k]], m.startsAt[f.corners[0]] = f, places[k]
		if f.across[0] >= 0 {
			outer := &m.faces[f.across[0]]
			outer.across[slices.Index(outer.corners[:], f.corners[1])] = places[k]
		}
	}
	for _, at := range places {
		next := m.startsAt[m.faces[at].corners[1]]
		m.faces[at].across[1], m.faces[next].across[2] = next, at
	}
	m.latest = places[0]
}

// turn is twice the area of abc, and negative if that runs clockwise.
func turn(a, b, c site) int64 { return (b.x-a.x)*(c.y-a.y) - (b.y-a.y)*(c.x-a.x) }

// inCircle reports whether p is strictly inside the circle through t: whether
// Σ ‖a − p‖²·turn(p, b, c) is positive, over the rotations (a, b, c) of t. The sum takes 128 bits.
func (m *mesh) inCircle(t triangle, p site) bool {
	var high, low uint64
	for k := range t {
		a := m.sites[t[k]]
		square, area := uint64((a.x-p.x)*(a.x-p.x)+(a.y-p.y)*(a.y-p.y)), turn(p, m.sites[t[(k+1)%3]], m.sites[t[(k+2)%3]])
		upper, lower := bits.Mul64(square, uint64(area))
		if area < 0 {
			upper -= square
		}
		var carry uint64
		low, carry = bits.Add64(low, lower, 0)
		high += upper + carry
	}
	return int64(high) > 0 || high == 0 && low > 0
}
