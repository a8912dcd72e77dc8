package fractional

// exactScheme steps an equation's memory along a mesh.
type exactScheme struct {
	*memory
	t       []float64
	uniform *transition  // the only one, on a uniform mesh
	table   []transition // one for each step, if tabulated
}

func newExactScheme(e Equation, t []float64) (*exactScheme, error) {
	m, err := newMemory(e, shortestStep(t), span(t))
	if err != nil {
		return nil, err
	}
	s := &exactScheme{memory: m, t: t}
	if isUniform(t) {
		s.uniform = new(transition)
		m.fill(s.uniform, span(t)/float64(len(t)-1))
	}
	return s, nil
}

func (s *exactScheme) tabulate() {
	const perMode, perStep = 3, 12 // the numbers in a transition
	if s.uniform != nil || len(s.t) > maxTable/(perMode*len(s.modes)+perStep) {
		return
	}
	s.table = make([]transition, len(s.t))
	for n := 1; n < len(s.t); n++ {
		s.fill(&s.table[n], s.t[n]-s.t[n-1])
	}
}

func (s *exactScheme) start(u0 float64) stepper {
	return &exactStepper{exactScheme: s, now: s.newState(u0), trial: s.newState(0)}
}

type exactStepper struct {
	*exactScheme
	now, trial state
	scratch    transition
}

func (r *exactStepper) transition(n int) *transition {
	switch h := r.t[n] - r.t[n-1]; {
	case r.uniform != nil:
		return r.uniform
	case r.table != nil:
		return &r.table[n]
	case r.scratch.length != h:
		r.fill(&r.scratch, h)
	}
	return &r.scratch
}

func (r *exactStepper) advance(n int, f0, f1 float64) float64 {
	if n%256 == 0 {
		r.now.flush()
	}
	return r.transition(n).apply(&r.now, &r.now, f0, f1)
}

func (r *exactStepper) preview(n int, f0 float64) (base, gain float64) {
	tr := r.transition(n)
	return tr.apply(&r.now, &r.trial, f0, 0), tr.gain()
}
