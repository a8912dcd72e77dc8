package datafiles

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Solver is described in package experiment.
type Solver interface {
	// Mesh lists the rising coordinates of the nodes, along each axis of the grid.
	Mesh() [][]float64
	// Sample takes all its randomness from random. It is called from several goroutines at once.
	Sample(ctx context.Context, random *rand.Rand) (Sample, error)
}

// Sample is described in package experiment.
type Sample struct {
	// Input and Target are [grid…, channels], in row-major order. Their lengths give the channels.
	Input, Target []float64
	// Params are scalars that vary from sample to sample, if any.
	Params []float64
}

// FromSolver is the problem of a solver's samples, which are made when first needed.
func FromSolver(solver Solver, samples spec.Sizes) (p OwnProblem, err error) {
	if solver == nil {
		return p, errors.New("the solver is nil: give a struct with the methods Mesh and Sample")
	}
	from := solved{setting.Clone(solver), samples}
	settings, err := setting.Canonical(from)
	if err != nil {
		return p, err
	}
	mesh := solver.Mesh()
	if len(mesh) == 0 || slices.ContainsFunc(mesh, func(axis []float64) bool { return len(axis) == 0 }) {
		return p, fmt.Errorf("the Mesh of %T has no nodes: it must list their coordinates along each axis", solver)
	}
	nodes := 1.0
	for _, axis := range mesh {
		nodes *= float64(len(axis))
	}
	if err := spec.CheckRoom(2 * nodes * float64(spec.Total(samples))); err != nil {
		return p, err
	}
	like, _ := roomFor(1, Sample{Input: make([]float64, int(nodes)), Target: make([]float64, int(nodes))}, mesh)
	if err := like.Check(); err != nil {
		return p, fmt.Errorf("the Mesh of %T: %w", solver, err)
	}
	return OwnProblem{Source: string(settings), Grid: like.Grid(), source: &source{generate: from.generate}}, nil
}

// solved is everything that decides a solver's data set.
type solved struct {
	Solver  Solver
	Samples spec.Sizes
}

// Revision changes whenever the same solver gives other samples.
func (solved) Revision() int { return 1 }

func (s solved) generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	mesh, report := s.Solver.Mesh(), spec.Counter(progress, spec.Total(s.Samples))
	var set dataset.Set
	var first *Sample // whose lengths all others must have
	var filling sync.Mutex
	return spec.Generate(s.Samples, 0, func(count int, stream uint64) (dataset.Set, error) {
		one := func(i int) error {
			sample, err := s.Solver.Sample(ctx, rand.New(rand.NewPCG(stream, uint64(i))))
			filling.Lock()
			defer filling.Unlock()
			if first == nil {
				first = &sample
			}
			if err == nil && i == 0 {
				set, err = roomFor(count, *first, mesh)
			}
			if err == nil && sample.lengths() != first.lengths() {
				err = fmt.Errorf("its input, target and params have the lengths %v, but the first sample's have %v", sample.lengths(), first.lengths())
			}
			if err != nil {
				return fmt.Errorf("%s sample %d of %T: %w", []string{"training", "validation", "test"}[stream], i, s.Solver, err)
			}
			spec.Fill(set.Inputs.At(i), sample.Input)
			spec.Fill(set.Targets.At(i), sample.Target)
			if len(sample.Params) > 0 {
				spec.Fill(set.Params.At(i), sample.Params)
			}
			report(1)
			return nil
		}
		if err := one(0); err != nil {
			return dataset.Set{}, err
		}
		return set, spec.InParallel(ctx, count-1, func(i int) error { return one(i + 1) })
	})
}

func (s Sample) lengths() [3]int { return [3]int{len(s.Input), len(s.Target), len(s.Params)} }

// roomFor is a set of zeros for count samples like this one.
func roomFor(count int, like Sample, mesh [][]float64) (set dataset.Set, err error) {
	shape, nodes := []int{count}, 1
	for _, axis := range mesh {
		set.Axes, shape, nodes = append(set.Axes, dataset.NewArray(axis)), append(shape, len(axis)), nodes*len(axis)
	}
	inputs, targets := len(like.Input), len(like.Target)
	if inputs == 0 || targets == 0 || inputs%nodes != 0 || targets%nodes != 0 {
		return set, fmt.Errorf("its input has %d values and its target %d: each needs one for every channel at the mesh's %d nodes", inputs, targets, nodes)
	}
	set.Inputs = dataset.Zeros(append(slices.Clone(shape), inputs/nodes)...)
	set.Targets = dataset.Zeros(append(shape, targets/nodes)...)
	if len(like.Params) > 0 {
		set.Params = dataset.Zeros(count, len(like.Params))
	}
	return set, nil
}
