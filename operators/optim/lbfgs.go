package optim

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// LBFGS is the limited-memory BFGS method with a strong Wolfe line search
// (Nocedal and Wright, 2006, algorithms 3.5, 3.6 and 7.4). It polishes weights
// that another phase has trained.
//
// A step evaluates one trial point on the phase's one fixed batch. Make that
// batch large, or it is overfitted. The phase's rate and schedule play no part,
// and the phase ends on the best point that it has seen.
type LBFGS struct {
	// History is the number of past moves that estimate the curvature. Each keeps two numbers a weight.
	History int `default:"20"`
}

// Revision changes whenever the same settings give another result.
func (LBFGS) Revision() int { return 1 }

// Searches implements [Searcher].
func (LBFGS) Searches() {}

// Update implements [Optimizer]. It only hands the loss and the gradient to AfterUpdate.
func (LBFGS) Update(step Step) []*graph.Node {
	flat := []*graph.Node{graph.Reshape(step.Loss, 1)}
	for _, g := range step.Gradients {
		flat = append(flat, graph.Reshape(g, -1))
	}
	step.State.Set("evaluation", graph.Concatenate(flat, 0))
	return step.Weights
}

// AfterUpdate implements [Hosted]: it judges the trial point, and sets the weights to the next.
func (l LBFGS) AfterUpdate(host Host) error {
	evaluation, x := host.State("evaluation").Floats(), flatWeights(host)
	d := descent{host: host, size: len(x), history: blocks.Defaults(l).History, best: math.Inf(1)}
	count, steps := host.Progress()
	if count > 1 {
		d.load()
	}
	loss, g := evaluation[0], evaluation[1:]
	if !finite(floats.Sum(evaluation)) {
		if count == 1 {
			return fmt.Errorf("L-BFGS cannot start: the loss, %v, or its gradient is not finite; try a lower rate in the phase before", loss)
		}
		loss = math.Inf(1)
	}
	if loss < d.best {
		d.best = loss
		d.put("best", x)
	}
	next := d.next(x, g, loss)
	if count == steps {
		next = d.get("best")
	}
	d.save()
	setFlatWeights(host, next)
	return nil
}

// descent is L-BFGS's state. It is read from the host at every step, so a resumed run cannot differ.
type descent struct {
	host          Host
	size, history int
	search        lineSearch
	// The pairs (s, y) lie in a ring: there are pairs of them, and slot is the next to be written.
	best, pairs, slot float64
}

// next is the point to evaluate after x.
func (d *descent) next(x, g []float64, loss float64) []float64 {
	if d.search.trials == 0 {
		return d.startLine(x, g, loss)
	}
	origin, direction := d.get("origin"), d.get("direction")
	switch {
	case d.search.judge(loss, floats.Dot(g, direction)):
		d.remember(floats.SubTo(origin, x, origin), floats.SubTo(direction, g, d.get("gradient")))
		return d.startLine(x, g, loss)
	case d.search.trials > maxTrials:
		d.search, d.pairs = lineSearch{}, 0
		return d.get("best")
	}
	return floats.AddScaledTo(origin, origin, d.search.step, direction)
}

func (d *descent) startLine(x, g []float64, loss float64) []float64 {
	direction, step := d.direction(g), 1.0
	if d.pairs == 0 {
		step = min(1, 1/floats.Norm(g, 1))
	}
	slope := floats.Dot(g, direction)
	if !(slope < 0) {
		d.search, d.pairs = lineSearch{}, 0
		return x
	}
	d.search = newLineSearch(loss, slope, step)
	d.put("origin", x)
	d.put("gradient", g)
	d.put("direction", direction)
	return floats.AddScaledTo(direction, x, step, direction)
}

// remember keeps a move s and its change of gradient y, if their curvature is positive.
func (d *descent) remember(s, y []float64) {
	if floats.Dot(s, y) > 1e-6*math.Sqrt(floats.Dot(s, s)*floats.Dot(y, y)) {
		d.put(fmt.Sprint("s/", d.slot), s)
		d.put(fmt.Sprint("y/", d.slot), y)
		d.pairs, d.slot = min(d.pairs+1, float64(d.history)), math.Mod(d.slot+1, float64(d.history))
	}
}

// direction is −Hg, by the two-loop recursion. Pairs stay in float32, since they are most of the memory.
func (d *descent) direction(g []float64) []float64 {
	q := slices.Clone(g)
	floats.Scale(-1, q)
	type pair struct {
		s, y             []float32
		curvature, alpha float64
	}
	pairs := make([]pair, int(d.pairs))
	for age := range pairs {
		p, slot := &pairs[age], (int(d.slot)-1-age+d.history)%d.history
		p.s, p.y = d.read(fmt.Sprint("s/", slot), d.size).Values, d.read(fmt.Sprint("y/", slot), d.size).Values
		p.curvature = dot(p.s, p.y)
		p.alpha = dot(p.s, q) / p.curvature
		addScaled(q, -p.alpha, p.y)
	}
	if len(pairs) > 0 {
		floats.Scale(pairs[0].curvature/dot(pairs[0].y, pairs[0].y), q)
	}
	for _, p := range slices.Backward(pairs) {
		addScaled(q, p.alpha-dot(p.y, q)/p.curvature, p.s)
	}
	return q
}

func dot[Float float32 | float64](a []float32, b []Float) (sum float64) {
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}

func addScaled(sum []float64, scale float64, a []float32) {
	for i, v := range a {
		sum[i] += scale * float64(v)
	}
}

func (d *descent) read(name string, size int) dataset.Array {
	a := d.host.State(name)
	if len(a.Values) != size {
		blocks.Refuse("the checkpoint has %d of the %d values of the optimizer's state %q", len(a.Values), size, name)
	}
	return a
}

func (d *descent) get(name string) []float64         { return d.read(name, d.size).Floats() }
func (d *descent) put(name string, values []float64) { d.host.SetState(name, dataset.NewArray(values)) }

func (d *descent) scalars() []*float64 {
	return append(d.search.scalars(), &d.best, &d.pairs, &d.slot)
}

func (d *descent) load() {
	scalars := d.scalars()
	for i, value := range d.read("search", len(scalars)).Floats() {
		*scalars[i] = value
	}
}

func (d *descent) save() {
	var values []float64
	for _, scalar := range d.scalars() {
		values = append(values, *scalar)
	}
	d.put("search", values)
}

func flatWeights(host Host) (x []float64) {
	for _, name := range host.Names() {
		x = append(x, host.Weight(name).Floats()...)
	}
	return x
}

func setFlatWeights(host Host, x []float64) {
	for _, name := range host.Names() {
		w := host.Weight(name)
		w.Values, x = dataset.NewArray(x[:len(w.Values)]).Values, x[len(w.Values):]
		host.SetWeight(name, w)
	}
}
