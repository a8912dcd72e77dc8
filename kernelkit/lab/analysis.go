package lab

import (
	"context"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/dataset"
)

// Analysis is a measurement of one's own: a plain struct of settings. As for a model, the
// store knows it by its settings and its code, which outside a cell means a method Revision.
type Analysis[T any] interface {
	Measure(ctx context.Context, run *Run) (T, error)
}

// Analyse measures a run, and keeps the result in the store under the weights that
// the run has now, so that asking again is instant. T is made of numbers, text, slices,
// maps and structs. It is exported with the run, as tensors named by their fields.
//
//	type Worst struct{ Samples int }
//
//	func (w Worst) Measure(ctx context.Context, run *lab.Run) ([]float64, error) { … }
//
//	worst := kernelkit.Must(lab.Analyse(ctx, run, Worst{Samples: 5}))
func Analyse[T any](ctx context.Context, run *Run, analysis Analysis[T]) (T, error) {
	return runs.Analyse(ctx, run.inner(), analysis, setting.TypeName(analysis), "values", func() (T, error) { return analysis.Measure(ctx, run) })
}

// AtOrders is the first test forcing of a fractional problem, solved for every
// pair of α and σ, with σ varying fastest. Sigmas is nil for a problem without tempering.
func AtOrders(ctx context.Context, e experiment.Experiment, alphas, sigmas []float64) (dataset.Set, error) {
	return study.AtOrders(ctx, specOf(e), alphas, sigmas)
}

// Sensitivity is a model's ∂u(t)/∂f(s) beside the equation's memory kernel, at
// each sample of a set. Both are projected on the directions in which the
// training forcings varied: along any other, the model was free to do anything.
// Its fields Model and Exact have a kernel for each sample.
type Sensitivity study.Sensitivity

// MeasureSensitivity differentiates any model at each sample of a small set, such
// as one from [AtOrders]. The problem must be an [experiment.Fractional] whose
// forcing varies. The derivatives are kept in the store.
//
//	set := kernelkit.Must(lab.AtOrders(ctx, e, []float64{0.22, 0.55, 0.88}, nil))
//	s := kernelkit.Must(lab.MeasureSensitivity(ctx, run, set))
//	kernelkit.Show(s.Slider(), s.Table())
func MeasureSensitivity(ctx context.Context, run *Run, set dataset.Set) (Sensitivity, error) {
	found, err := study.MeasureSensitivity(ctx, run.inner(), set)
	return Sensitivity(found), err
}

// Slider shows the two kernels as maps, and a cut through both at three quarters
// of the time. It has a knob for each param of a set from [AtOrders], or else one for the sample.
func (s Sensitivity) Slider() kernelkit.View { return views.SensitivitySlider(study.Sensitivity(s)) }

// Table has a row for each sample: the distance between the kernels, and the leak
// and the exponent of each, as [analysis.Kernel] defines them.
func (s Sensitivity) Table() kernelkit.View { return views.SensitivityTable(study.Sensitivity(s)) }

// SensitivityCurves plots the distance, the leak and the exponent against α for one
// or more models of one problem, beside the equation's. Samples of equal α are averaged.
func SensitivityCurves(all ...Sensitivity) kernelkit.View {
	return views.SensitivityCurves(each(all, func(s Sensitivity) study.Sensitivity { return study.Sensitivity(s) })...)
}

// Spectra is the error of several runs by wavenumber, beside the target. Index k
// counts waves along the longest side, as in [analysis.RadialSpectra]. Each sample's
// energies are divided by its target's total, and then averaged over the samples.
// Its fields are Target, the Errors of each run, and the Cutoffs where their kept modes end.
type Spectra study.Spectra

// MeasureSpectra applies the runs to a set on a grid of one or two axes, whose
// nodes count as evenly spaced.
//
//	s := kernelkit.Must(lab.MeasureSpectra(ctx, test, fno, sfno, mean))
//	kernelkit.Show(s.Curves())
func MeasureSpectra(ctx context.Context, set dataset.Set, runs ...*Run) (Spectra, error) {
	found, err := study.MeasureSpectra(ctx, set, each(runs, (*Run).inner)...)
	return Spectra(found), err
}

// Curves has two panels: the energy of the target and of each run's error, and the
// root of their ratio, which is the relative error at each wavenumber. Vertical
// lines mark the Cutoffs.
func (s Spectra) Curves() kernelkit.View { return views.SpectraCurves(study.Spectra(s)) }

// Transfer is the error of trained runs on problems that they were not trained on: Errors[i][j] is that of run i on problem j.
type Transfer study.Transfer

// MeasureTransfer applies the runs, as they are, to the test set of each variant's
// problem. Only test samples are generated where the problem allows it, and the
// errors are kept in the store. Include a run of the model "mean" to see how much
// of a change is the problem's own.
//
//	t := kernelkit.Must(lab.MeasureTransfer(ctx, runs, experiment.Variant{Label: "rough", Experiment: rough}))
//	kernelkit.Show(t.Table())
func MeasureTransfer(ctx context.Context, runs []*Run, variants ...experiment.Variant) (Transfer, error) {
	found, err := study.MeasureTransfer(ctx, each(runs, (*Run).inner), each(variants, variantOf)...)
	return Transfer(found), err
}

// Table has a row for each problem, and a column for each run.
func (t Transfer) Table() kernelkit.View { return views.TransferTable(study.Transfer(t)) }

// Curves has a line for each run, through the problems in their order. The x axis
// has the given label, and the variants' labels as its ticks.
func (t Transfer) Curves(xLabel string) kernelkit.View {
	return views.TransferCurves(study.Transfer(t), xLabel)
}

// Generalisation is a run's real gap between test and training error, beside
// the bound that Lara Benitez et al. (2023) give for it.
// Its fields are Samples, TrainError, Gap, StandardError, the Broken assumptions, and the Class and Bound.
type Generalisation study.Generalisation

// MeasureGeneralisation finds the gap of any run, and the constants and bound of those that [analysis.MeasureClass] takes.
func MeasureGeneralisation(ctx context.Context, run *Run) (Generalisation, error) {
	found, err := study.MeasureGeneralisation(ctx, run.inner())
	return Generalisation(found), err
}

// Bounds shows the constants and bound of each run, its real gap, and in words
// whether the theorem applies and whether its bound says anything.
func Bounds(all ...Generalisation) kernelkit.View {
	return views.Bounds(each(all, func(g Generalisation) study.Generalisation { return study.Generalisation(g) })...)
}
