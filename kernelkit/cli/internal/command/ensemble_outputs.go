package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/dataset"
)

// ensembleOutputs are the files that `oplab ensemble` writes: figures, and intervals for new inputs.
type ensembleOutputs struct {
	request       datafiles.Request
	paths         [3]string // as in intervalFlags
	figure, bands string

	reading  datafiles.Reading
	warnings []string
}

var intervalFlags = [3]string{"out", "lower", "upper"}

func (o *ensembleOutputs) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.request.Inputs, "new-inputs", nil, "input fields to predict from, as predict's --inputs; of trajectories, their first states")
	flags.StringArrayVar(&o.request.Params, "new-params", nil, "their scalars, if the members were trained with any")
	flags.StringArrayVar(&o.request.Points, "new-points", nil, "their coordinates, if they lie on no grid (default: those that the training samples share)")
	flags.StringArrayVar(&o.request.TargetPoints, "new-target-points", nil, "the coordinates to predict at, if they differ from the inputs'")
	for i, what := range []string{"the members' mean", "the lower bounds", "the upper bounds"} {
		flags.StringVar(&o.paths[i], intervalFlags[i], "", "the .npy or .csv `file` for "+what+" on the new inputs")
	}
	flags.StringVar(&o.figure, "figure", "", "a .png, .svg or .pdf `file` for the plot of measured against nominal coverage")
	flags.StringVar(&o.bands, "bands", "", "such a `file` for three test samples with their intervals")
}

func (o *ensembleOutputs) predicts() bool { return len(o.request.Inputs)+len(o.request.Params) > 0 }

// check finds a slip before anything is trained.
func (o *ensembleOutputs) check() error {
	switch writes := o.paths != [3]string{}; {
	case o.predicts() && !writes:
		return errors.New("name the files for the new inputs' results, with --out, --lower and --upper")
	case !o.predicts() && (writes || len(o.request.Points)+len(o.request.TargetPoints) > 0):
		return errors.New("there is nothing to predict from: give --new-inputs, or --new-params")
	}
	var taken []string
	for i, path := range append(o.paths[:], o.figure, o.bands) {
		whole, err := filepath.Abs(path)
		switch folder, _ := os.Stat(filepath.Dir(path)); {
		case path == "":
			continue
		case slices.Contains(taken, whole):
			err = fmt.Errorf("%s is named for two results: give each a file of its own", path)
		case i < len(o.paths):
			err = arrays.CheckOutput(path)
		case !slices.Contains([]string{".png", ".svg", ".pdf"}, strings.ToLower(filepath.Ext(path))):
			err = fmt.Errorf("cannot write %s: end a figure's name with .png, .svg or .pdf", path)
		case folder == nil || !folder.IsDir():
			err = fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
		}
		if taken = append(taken, whole); err != nil {
			return err
		}
	}
	return nil
}

func (o *ensembleOutputs) read(cmd *cobra.Command, s store.Store, e spec.Experiment) (err error) {
	if o.request.History = e.History; o.predicts() {
		o.reading, err = datafiles.ReadRequest(cmd.Context(), e.Problem, func() (dataset.Set, error) { return datastore.TestSample(cmd.Context(), s, e) }, o.request)
	}
	return err
}

// write adds the files to the result, and says what they hold.
func (o *ensembleOutputs) write(cmd *cobra.Command, e study.Ensemble, result map[string]any) (text string, err error) {
	if o.predicts() {
		if err := o.writeIntervals(cmd, e); err != nil {
			return "", err
		}
		result["samples"] = o.reading.Len()
	}
	for i, what := range []string{"mean", "lower bounds", "upper bounds"} {
		if o.paths[i] != "" {
			result[intervalFlags[i]] = o.paths[i]
			text += fmt.Sprintf("Wrote the %s of %s to %s\n", what, english.Plural(o.reading.Len(), "prediction", ""), o.paths[i])
		}
	}
	for _, figure := range []struct {
		flag, path string
		item       any
	}{{"figure", o.figure, views.CoverageCurves(e)}, {"bands", o.bands, views.Bands(e)}} {
		if figure.path == "" {
			continue
		}
		if err := kernelkit.Save(figure.path, figure.item); err != nil {
			return "", err
		}
		result[figure.flag], text = figure.path, text+"Wrote "+figure.path+"\n"
	}
	return text, nil
}

func (o *ensembleOutputs) warn(cmd *cobra.Command, text string) {
	if text != "" {
		o.warnings = append(o.warnings, text)
		cmd.PrintErrln("Warning:", text)
	}
}

// writeIntervals fills all the files in one pass, some samples at a time.
func (o *ensembleOutputs) writeIntervals(cmd *cobra.Command, e study.Ensemble) error {
	first, err := o.reading.Batch(0) // shows the size of a result, and any fault before a file is begun
	if err != nil {
		return err
	}
	one, err := e.Predict(cmd.Context(), first)
	if err != nil {
		return err
	}
	if doubt := e.Doubt(first.Geometry()); doubt != "" {
		o.warn(cmd, "The new inputs "+doubt+".")
	}
	o.warn(cmd, o.reading.Doubt)
	var adds [3]func(dataset.Array) error
	var open func(file int) error
	open = func(file int) error {
		switch {
		case file == len(adds):
			return o.walk(cmd, e, max(predictedValues/(8*len(one.Mean.Values)+first.Geometry().Values()), 1), adds)
		case o.paths[file] == "":
			return open(file + 1)
		}
		shape := append([]int{o.reading.Len()}, one.Mean.Shape[1:]...)
		return o.reading.Write(e.Members()[0].Experiment.Problem, o.paths[file], shape, func(add func(dataset.Array) error) error {
			adds[file] = add
			return open(file + 1)
		})
	}
	return open(0)
}

func (o *ensembleOutputs) walk(cmd *cobra.Command, e study.Ensemble, step int, adds [3]func(dataset.Array) error) error {
	network, err := e.Members()[0].Network()
	if err != nil {
		return err
	}
	unfamiliar := ""
	for first := 0; first < o.reading.Len(); first += step {
		rows := make([]int, min(step, o.reading.Len()-first))
		for i := range rows {
			rows[i] = first + i
		}
		set, err := o.reading.Batch(rows...)
		if err != nil {
			return err
		}
		in, err := e.Predict(cmd.Context(), set)
		if err == nil && unfamiliar == "" {
			if unfamiliar, err = network.Unfamiliar(set); unfamiliar != "" && first > 0 {
				unfamiliar += fmt.Sprintf(" That counts from sample %d.", first)
			}
			o.warn(cmd, unfamiliar)
		}
		for i, part := range []dataset.Array{in.Mean, in.Lower, in.Upper} {
			if err == nil && adds[i] != nil {
				err = adds[i](part)
			}
		}
		if err != nil {
			return fmt.Errorf("the new inputs from sample %d on: %w", first, err)
		}
	}
	return nil
}
