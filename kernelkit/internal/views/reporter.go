// Package views draws runs and their analyses as figures and tables. Package lab describes each view.
package views

import (
	"fmt"
	"os"
	"sync"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// The things that views draw.
type (
	Run            = runs.Run
	Comparison     = study.Comparison
	Generalisation = study.Generalisation
	LossSurface    = study.LossSurface
	Path           = study.Path
	Sensitivity    = study.Sensitivity
	Spectra        = study.Spectra
	Transfer       = study.Transfer
)

// Reporter is the [runs.Reporter] of a cell or a terminal. With Curve, a notebook gets a live loss curve.
type Reporter struct{ Curve bool }

// Say keeps a command's standard output clean.
func (Reporter) Say(format string, arguments ...any) {
	if kernelkit.InNotebook() {
		kernelkit.Show(fmt.Sprintf(format, arguments...))
	} else {
		fmt.Fprintf(os.Stderr, format+"\n", arguments...)
	}
}

func (Reporter) Progress(label string, total int) runs.Bar {
	return kernelkit.NewProgress(label, total)
}

func (r Reporter) Training(e spec.Experiment) (func(step, steps int, history []fit.Point) error, func() error) {
	m := &monitor{experiment: e, curve: r.Curve && kernelkit.InNotebook()}
	return m.update, m.finish
}

var warned sync.Map // what this process has warned of

// Warn says, once for each run, that a set's inputs lie far outside those of its training.
func Warn(run *Run, set dataset.Set) {
	network, err := run.Network()
	if err != nil {
		return
	}
	if _, said := warned.Load(run.ID); said {
		return
	}
	if text, _ := network.Unfamiliar(set); text != "" {
		warned.Store(run.ID, true)
		run.Lab.Say("%s", text)
	}
}

// monitor shows a run's progress: a bar, and in a notebook a live curve.
type monitor struct {
	experiment spec.Experiment
	curve      bool

	bar     *kernelkit.Progress
	live    kernelkit.Live
	steps   int
	history []fit.Point
	drawn   int // the number of points on the live curve
}

func (m *monitor) update(step, steps int, history []fit.Point) error {
	if m.bar == nil {
		m.bar = kernelkit.NewProgress("training "+catalogue.Title(m.experiment), steps)
	}
	m.bar.Set(step)
	if len(history) > len(m.history) {
		m.bar.Note(fmt.Sprintf("validation error %.2e", history[len(history)-1].Validation))
	}
	m.steps, m.history = steps, history
	if !m.curve || steps == 0 || m.drawn == len(history) {
		return nil
	}
	return m.live.Update(m.draw)
}

func (m *monitor) draw() any {
	m.drawn = len(m.history)
	return curve(m.experiment, m.steps, m.history)
}

func (m *monitor) finish() error {
	m.bar.Done()
	if !m.curve || m.steps == 0 || len(m.history) == 0 {
		return nil
	}
	return m.live.Finish(m.draw)
}
