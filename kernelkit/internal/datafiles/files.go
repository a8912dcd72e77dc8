package datafiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/samples"
)

// Files is described in package experiment.
type Files struct {
	Inputs, Targets []string
	// Params are each sample's scalars, [samples] or [samples, count]. They are optional, and may stand in for the Inputs.
	Params []string
	// InputLayout and TargetLayout are found from the shapes when empty. Trajectories have the first.
	InputLayout, TargetLayout Layout
	// TestInputs, TestTargets and TestParams are a test set of their own, on any
	// grid. Without them, Test samples are set aside at random.
	TestInputs, TestTargets, TestParams []string
	// Validation and Test count the samples set aside. Zero is a tenth.
	Validation, Test int
	// Seed chooses those samples.
	Seed uint64

	// Trajectories, [samples, time, grid…, channels], stand in for Inputs and Targets. Each stays whole in one part of the split.
	Trajectories, TestTrajectories []string
	// Points are the inputs' coordinates, [points, d] or [samples, points, d], and TargetPoints the targets' if
	// they differ. A sample with fewer points has NaN for the rest, or lies in another file or group.
	Points, TargetPoints []string
	// TestPoints and TestTargetPoints may be left out where they are those that the training samples share.
	TestPoints, TestTargetPoints []string
	// Mask is "nan" if NaN marks a missing value, which then enters no input, loss, statistic or error.
	Mask string
	// Unlabelled are more inputs, with UnlabelledParams, that have no targets. They join the training part, for a loss with a residual.
	Unlabelled, UnlabelledParams []string
}

const maskAdvice = ", unless NaN marks missing ones (--mask nan)"

// ParseMask reports whether values may be missing.
func ParseMask(mask string) (bool, error) {
	if mask != "" && !strings.EqualFold(mask, "nan") {
		return false, fmt.Errorf("the mask is %q: the only one is nan, so save missing values as NaN", mask)
	}
	return mask != "", nil
}

// FromFiles reads and splits the files.
func FromFiles(ctx context.Context, f Files) (OwnProblem, error) {
	var problem OwnProblem
	all, err := problem.read(ctx, f)
	if err != nil {
		return OwnProblem{}, err
	}
	orTenth := func(count int) int { return cmp.Or(count, max(all.Len()/10, 1)) }
	order, validation := rand.New(rand.NewPCG(f.Seed, 0)).Perm(all.Len()), orTenth(f.Validation)
	holding := func(train, validation []int, test samples.Far) (OwnProblem, error) {
		more, err := problem.withUnlabelled(ctx, f, all.Pick(train))
		if err != nil {
			return OwnProblem{}, err
		}
		return problem.holding(ctx, samples.Data{Train: more, Validation: all.Pick(validation), Test: test})
	}
	if len(slices.Concat(f.TestInputs, f.TestTargets, f.TestParams, f.TestTrajectories, f.TestPoints, f.TestTargetPoints)) == 0 {
		test := orTenth(f.Test)
		if validation < 1 || test < 1 || validation >= all.Len()-test {
			return OwnProblem{}, fmt.Errorf("cannot set aside %d validation and %d test samples of %d: each of the three parts needs one or more", validation, test, all.Len())
		}
		return holding(order[test+validation:], order[test:test+validation], all.Pick(order[:test]))
	}
	test, err := new(OwnProblem).read(ctx, f.testFiles(problem, all))
	if err != nil {
		return OwnProblem{}, fmt.Errorf("the test set: %w", err)
	}
	if validation < 1 || validation >= all.Len() || f.Test != 0 {
		return OwnProblem{}, fmt.Errorf("cannot set aside %d validation and %d test samples of %d: with a test set of its own, "+
			"the first must be from 1 to %d and the second 0", validation, f.Test, all.Len(), all.Len()-1)
	}
	return holding(order[validation:], order[:validation], test)
}

func (f Files) testFiles(p OwnProblem, train samples.Far) Files {
	test := Files{Inputs: f.TestInputs, Targets: f.TestTargets, Params: f.TestParams, Trajectories: f.TestTrajectories,
		Points: f.TestPoints, TargetPoints: f.TestTargetPoints, Mask: f.Mask, InputLayout: p.InputLayout, TargetLayout: p.TargetLayout}
	if len(test.Points) == 0 && len(train.Form.Points.Shape) == 2 {
		test.Points = f.Points
	}
	if len(test.TargetPoints) == 0 && len(train.Form.TargetPoints.Shape) == 2 {
		test.TargetPoints = f.TargetPoints
	}
	return test
}

func (f Files) check() error {
	switch trajectories := len(f.Trajectories) > 0; {
	case trajectories && len(f.Inputs)+len(f.Targets)+len(f.TargetPoints) > 0:
		return errors.New("trajectories are both the inputs and the targets: leave out the files of those, and of target points")
	case trajectories && f.TargetLayout != "" && f.TargetLayout != f.InputLayout:
		return errors.New("trajectories have one layout, such as ntxyc")
	case !trajectories && (len(f.Targets) == 0 || len(f.Inputs)+len(f.Params) == 0):
		return errors.New("name files of both inputs and targets, of params and targets, or of trajectories")
	case !trajectories && len(f.Inputs) == 0 && len(f.Points) > 0 && len(f.TargetPoints) > 0:
		return errors.New("there are no inputs to lie at the points: give only the targets' points")
	}
	return nil
}

// read makes a set of the files, and notes in p how they are laid out.
func (p *OwnProblem) read(ctx context.Context, f Files) (samples.Far, error) {
	missing, err := ParseMask(f.Mask)
	f.InputLayout, f.TargetLayout = Layout(strings.ToLower(string(f.InputLayout))), Layout(strings.ToLower(string(f.TargetLayout)))
	g := newGathering(ctx, missing)
	g.err = cmp.Or(err, f.check())
	if len(f.Inputs)+len(f.Trajectories) == 0 && len(f.Points) > 0 {
		f.Points, f.TargetPoints = nil, f.Points
	}
	in, out := g.open(slices.Concat(f.Inputs, f.Trajectories)), g.open(f.Targets)
	if g.err != nil {
		return g.finish()
	}
	var sides []shaped
	if in != nil {
		sides = append(sides, shaped{role: "inputs", shape: in.shape(f.InputLayout), given: f.InputLayout})
	}
	if out != nil {
		sides = append(sides, shaped{role: "targets", shape: out.shape(f.TargetLayout), given: f.TargetLayout})
	} else {
		sides[0].role, sides[0].trajectories = "trajectories", true
	}
	count := sides[0].shape[min(max(sides[0].given.index('n'), 0), len(sides[0].shape)-1)]
	g.points(samples.Points, "points", f.Points, count)
	g.points(samples.TargetPoints, "target points", f.TargetPoints, count)
	targetsAt := map[bool]string{true: samples.TargetPoints, false: samples.Points}[len(f.TargetPoints) > 0]
	sides[0].points, sides[len(sides)-1].points = g.count(samples.Points), g.count(targetsAt)
	found, doubt, err := inferLayouts(sides...)
	if err != nil {
		if _, fault := sides[0].candidates(); fault == nil && targetsAt == samples.Points && len(f.Points) > 0 {
			err = fmt.Errorf("%w, unless you give their target points", err)
		}
		g.fail("%s: %w", slices.Concat(in, out), err)
		return g.finish()
	}
	if doubt != "" {
		fmt.Fprintln(os.Stderr, "Warning: the", doubt)
	}
	if out == nil {
		p.InputLayout, p.TargetLayout, p.ComplexTargets = found[0].Layout, found[0].Layout, in.isComplex()
		g.field(samples.States, in, p.InputLayout, samples.Points, rules{role: "trajectories", advice: maskAdvice, nonZero: true, from: 1})
	} else {
		if p.TargetLayout, p.ComplexTargets = found[len(found)-1].Layout, out.isComplex(); in != nil {
			p.InputLayout = found[0].Layout
		}
		g.field(samples.Inputs, in, p.InputLayout, samples.Points, rules{role: "inputs", advice: maskAdvice})
		g.field(samples.Targets, out, p.TargetLayout, targetsAt, rules{role: "targets", advice: maskAdvice, nonZero: true})
		if len(f.TargetPoints) == 0 && (!found.oneGrid() || in == nil) {
			g.form.TargetGrid = found[len(found)-1].grid
		}
	}
	g.params(f.Params, false)
	return g.finish()
}
