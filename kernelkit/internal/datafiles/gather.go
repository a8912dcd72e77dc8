package datafiles

import (
	"context"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
)

// gathering makes a set of files, one array after another. After its first error its methods do nothing.
type gathering struct {
	ctx    context.Context
	form   dataset.Set
	tables map[string]*table
	// from names each array's files.
	from   map[string]string
	opened []joined
	err    error
}

func newGathering(ctx context.Context, missing bool) *gathering {
	return &gathering{ctx: ctx, form: dataset.Set{Missing: missing}, tables: map[string]*table{}, from: map[string]string{}}
}

func (g *gathering) fail(format string, arguments ...any) {
	if g.err == nil {
		g.err = fmt.Errorf(format, arguments...)
	}
}

// open is nil for no files.
func (g *gathering) open(specs []string) (j joined) {
	if g.err == nil {
		j, g.err = openJoined(g.ctx, specs)
		g.opened = append(g.opened, j)
	}
	return j
}

func (g *gathering) array(name string) *dataset.Array {
	parts := samples.Parts(&g.form)
	return parts[slices.IndexFunc(parts, func(p samples.Part) bool { return p.Name == name })].Array
}

func (g *gathering) load(name string, j joined, l Layout, r rules) {
	if g.err != nil || j == nil {
		return
	}
	if g.tables[name], g.err = j.load(g.ctx, l, r); g.err == nil {
		g.array(name).Shape, g.from[name] = g.tables[name].shape, j.String()
	}
}

func (g *gathering) refuseComplex(j joined, role string) {
	if j.isComplex() {
		g.fail("the %s in %s are complex, and real numbers are needed here: save their real and imaginary parts as two columns", role, j)
	}
}

// params are [samples] or [samples, count]. Those of a lone sample may be a list.
func (g *gathering) params(specs []string, lone bool) {
	j := g.open(specs)
	if j == nil {
		return
	}
	switch shape := j.shape(""); {
	case len(shape) > 2:
		g.fail("the params in %s have shape %s: it must be [samples] or [samples, count]", j, arrays.FormatShape(shape))
	case lone && len(j) == 1:
		j[0].shape = []int{1, samples.Size(shape)}
	case len(shape) == 1:
		j.insert(1)
	}
	g.refuseComplex(j, "params")
	g.load(samples.Params, j, "nc", rules{role: "params"})
}

// mostDimensions is the most coordinates that a point may have: time, and three of space.
const mostDimensions = 4

// points are [points] or [points, d] for all samples, or [samples, points, d]. With one coordinate they may be [samples, points].
func (g *gathering) points(name, role string, specs []string, count int) {
	j := g.open(specs)
	if j == nil {
		return
	}
	shape := j.shape("")
	switch rank := len(shape); {
	case rank == 1:
		j.insert(1)
	case rank == 2 && shape[1] > mostDimensions && shape[0] == count:
		j.insert(2)
	case rank > 3 || shape[rank-1] > mostDimensions:
		g.fail("the %s in %s have shape %s: it must be [points, d] or [samples, points, d], with the d ≤ %d coordinates last", role, j, arrays.FormatShape(shape), mostDimensions)
	}
	if g.refuseComplex(j, role); len(j[0].shape) == 3 {
		g.load(name, j, "nxc", rules{role: role, missing: true, fewer: true})
		return
	}
	if len(j) > 1 {
		g.fail("the %s in %s would be shared by all samples, so they must be one file: give each file's samples their own, as [samples, points, d]", role, j)
	}
	if g.load(name, j, "nc", rules{role: role, advice: ", unless each sample has points of its own"}); g.err == nil {
		*g.array(name), g.err = g.tables[name].whole()
		delete(g.tables, name)
	}
}

// count is the number of such points, or 0.
func (g *gathering) count(points string) int {
	if shape := g.array(points).Shape; shape != nil {
		return shape[len(shape)-2]
	}
	return 0
}

// field loads inputs, targets or states, which lie at the named points if there are any.
func (g *gathering) field(name string, j joined, l Layout, points string, r rules) {
	if g.err != nil || j == nil {
		return
	}
	r.missing, r.points, r.fewer = g.form.Missing, g.tables[points], g.tables[points] != nil
	if len(l) == len(j[0].shape) {
		shape := j.shape(l)
		if g.agree(name, j.String(), shape[l.index('n')]); g.count(points) > 0 && (!l.has('x') || shape[l.index('x')] != g.count(points)) {
			g.fail("the %s in %s, of shape %s and layout %s, do not lie at the %d points", r.role, j, arrays.FormatShape(shape), l, g.count(points))
		}
	}
	g.load(name, j, l, r)
}

// agree wants as many samples of an array as of those before it.
func (g *gathering) agree(name, files string, count int) {
	words := map[string]string{samples.Points: "sets of points", samples.TargetPoints: "sets of target points", samples.Params: "rows of params", samples.States: "trajectories"}
	word := func(name string) string {
		if words[name] != "" {
			return words[name]
		}
		return name
	}
	for _, p := range samples.Parts(&g.form) {
		if g.tables[p.Name] != nil && p.Len() != count {
			g.fail("%s and %s: there are %d %s but %d %s", g.from[p.Name], files, p.Len(), word(p.Name), count, word(name))
		}
	}
}

// finish closes the files that are not needed again, and checks the set's shapes, and the points of each sample.
func (g *gathering) finish() (samples.Far, error) {
	for _, j := range g.opened {
		j.close()
	}
	far := samples.Far{Form: g.form, Read: func(name string, sample, offset int, into []float32) error {
		return g.tables[name].read(sample, offset, into)
	}}
	for name := range g.tables {
		g.agree(name, g.from[name], g.array(name).Len())
	}
	for _, name := range []string{samples.Points, samples.TargetPoints} {
		for i := 0; g.err == nil && g.tables[name] != nil && i < far.Len(); i++ {
			g.checkPoints(name, i)
		}
	}
	if g.err != nil {
		return far, g.err
	}
	one, err := far.Batch(0)
	if err == nil {
		err = one.Check()
	}
	return far, err
}

func (g *gathering) checkPoints(name string, sample int) {
	t := g.tables[name]
	points, present := dataset.Zeros(t.shape[1:]...), false
	g.err = t.read(sample, 0, points.Values)
	for point := range slices.Chunk(points.Values, t.shape[2]) {
		if !slices.ContainsFunc(point, isNaN) {
			present = true
		} else if slices.ContainsFunc(point, func(x float32) bool { return !isNaN(x) }) {
			g.fail("%s has the point %v in sample %d: coordinates must be finite, or all NaN for a point that is absent", g.from[name], point, sample)
		}
	}
	if !present {
		g.fail("the points of sample %d in %s are all NaN: leave that sample out", sample, g.from[name])
	}
}
