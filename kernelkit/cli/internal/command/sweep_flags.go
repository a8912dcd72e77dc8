package command

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/lab"
)

// sweepFlags say what to sweep, and where.
type sweepFlags struct {
	preset            string
	start             startFlags
	files             fileFlags
	experiments, sets []string
	landscapes        bool
	jobs, threads     int
	devices           int
	onSlurm           bool
	slurm             lab.Slurm
	time              string
}

func (f *sweepFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.preset, "preset", string(experiment.CurrentPreset()), "smoke, quick, long or paper; OPLAB_PRESET sets the default")
	flags.StringSliceVar(&f.experiments, "experiment", nil, "experiments, as if they were arguments")
	for _, axis := range [][2]string{
		{"model", "a `list` from " + strings.Join(experiment.Models(), ", ")},
		{"optimizer", "a `list` from " + strings.Join(experiment.Optimizers(), ", ")},
		{"seed", "a `list` of seeds or ranges, such as 0-4,9"},
		{"width", "a `list` of the model's widths; unlike train's, it sets every stage of sfno-eps2"},
		{"rate", "a `list` of peak learning rates, for every phase; train's sets only the first, as --set Recipe.0.Rate does"},
		{"steps", "a `list` of numbers of training steps"},
		{"history", "for trajectories, a `list` of the numbers of states that the model is given"},
		{"horizon", "and a `list` of those that the loss is unrolled through"},
		{"loss", "a `list` of losses, each " + lossHelp},
		{"labelled", "a `list` of the numbers of training samples that keep their targets"},
		{"patience", "a `list` of the numbers of points without a lower validation error after which to stop"},
		{"samples", "a `list` of numbers of training draws"},
	} {
		flags.Func(axis[0], axis[1], func(list string) error { f.sets = append(f.sets, axis[0]+"="+list); return nil })
	}
	flags.Func("set", "any other setting as `PATH=LIST`, such as Model.Layers=2,4; repeat it for more", func(set string) error { f.sets = append(f.sets, set); return nil })
	f.files.declare(cmd)
	f.start.declare(cmd)
	flags.BoolVar(&f.landscapes, "landscapes", false, "keep each run's path, and measure its principal and random landscapes")
	flags.IntVar(&f.jobs, "jobs", 0, "how many jobs work at once (default: one for each GPU, or as many as the cores allow)")
	flags.IntVar(&f.threads, "threads", 0, "the cores of each job (default: OPLAB_THREADS, else an even share, or 4 on Slurm)")
	flags.IntVar(&f.devices, "devices", 0, devicesHelp)
	flags.BoolVar(&f.onSlurm, "slurm", false, "submit job arrays to Slurm")
	flags.StringVar(&f.slurm.Partition, "partition", "", "Slurm's partition")
	flags.StringVar(&f.slurm.DataPartition, "data-partition", "", "another for making data, which takes no GPU")
	flags.StringVar(&f.slurm.GPUs, "gpus", "", "the GPUs of each job, as many as --devices: 1, or with a type a100:1")
	flags.StringVar(&f.time, "time", "", "each job's limit, such as 4h or 1-12:00:00; one that nears it saves and is requeued")
	flags.StringVar(&f.slurm.Memory, "memory", "", "each job's memory, such as 32G")
	flags.StringArrayVar(&f.slurm.Options, "sbatch", nil, "another `option` for sbatch, such as --sbatch=--account=NAME; repeat it for more")
}

func (f *sweepFlags) sweep(cmd *cobra.Command, args []string) (s lab.Sweep, err error) {
	if s, err = f.runs(cmd, append(args, f.experiments...)); err != nil {
		return s, err
	}
	if f.slurm.Time, err = parseLimit(f.time); err != nil {
		return s, err
	}
	if s.Jobs, s.Threads, s.Devices = f.jobs, f.threads, f.devices; f.onSlurm {
		s.Slurm = &f.slurm
	} else if !reflect.ValueOf(f.slurm).IsZero() {
		return s, errors.New("--partition, --gpus, --time, --memory and --sbatch need --slurm; on this machine CUDA_VISIBLE_DEVICES picks the GPUs")
	}
	return s, nil
}

func (f *sweepFlags) runs(cmd *cobra.Command, names []string) (s lab.Sweep, err error) {
	preset := experiment.Preset(f.preset)
	switch named := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(experiment.Sweeps(), name) }); {
	case len(names) > 0 && f.files.given(), len(names) == 0 && !f.files.given() && f.start.from == "":
		return s, fmt.Errorf("name a sweep (%s) or experiments (%s), or else your files, as for train", strings.Join(experiment.Sweeps(), ", "), strings.Join(experiment.Names(), ", "))
	case named && (len(names) > 1 || len(f.sets) > 0 || f.landscapes || !reflect.ValueOf(f.start).IsZero()):
		return s, errors.New("a named sweep is fixed, and stands alone: name experiments instead to choose the settings")
	case named:
		return lab.NamedSweep(names[0], preset)
	}
	grid, err := parseGrid(f.sets)
	names = strings.Split(strings.Join(names, ","), ",")
	count := float64(len(names))
	for _, values := range grid {
		count *= float64(len(values))
	}
	if err := cmp.Or(err, spec.CheckRuns(count)); err != nil {
		return s, err
	}
	for _, name := range names {
		e := experiment.Named(name, preset)
		if f.files.given() {
			e, err = f.files.experiment(cmd, preset)
		} else if name == "" && f.start.from != "" {
			e, err = f.start.parentsOwn(cmd, preset)
		}
		if err == nil {
			e, err = f.start.apply(cmd, e)
		}
		if err != nil {
			return s, err
		}
		s.Variants = append(s.Variants, e.Vary(grid)...)
	}
	for i, v := range s.Variants {
		if f.landscapes && !spec.IsBaseline(v.Experiment.Model) {
			s.Variants[i].Experiment, s.Planes = v.Experiment.WithPath(), []lab.Plane{{}, {Random: true}}
		}
	}
	return s, err
}

// listItem runs to the next comma that is not in brackets or braces.
var listItem = regexp.MustCompile(`(\[[^\]]*\]|\{[^}]*\}|[^,])+`)

const mostSeeds = 10_000

func parseGrid(sets []string) (experiment.Grid, error) {
	grid := experiment.Grid{}
	for _, set := range sets {
		setting, list, _ := strings.Cut(set, "=")
		items := listItem.FindAllString(list, -1)
		if len(items) == 0 {
			return nil, fmt.Errorf("%q lists no values: write it like Model.Layers=2,4", set)
		}
		for _, item := range items {
			from, to, isRange := strings.Cut(item, "-")
			if !isRange || setting != "seed" {
				grid[setting] = append(grid[setting], strings.TrimSpace(item))
				continue
			}
			first, fault := strconv.Atoi(from)
			last, err := strconv.Atoi(to)
			if fault != nil || err != nil || last < first || last-first >= mostSeeds {
				return nil, fmt.Errorf("the seeds are %q: a range rises, as 0-4 does, and holds at most %d", item, mostSeeds)
			}
			for i := range last - first + 1 {
				grid[setting] = append(grid[setting], first+i)
			}
		}
	}
	return grid, nil
}

var slurmTime = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,6})(?::(\d\d?))?(?::(\d\d?))?$`)

// parseLimit reads a Go duration, or any of Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
func parseLimit(text string) (time.Duration, error) {
	parts := slurmTime.FindStringSubmatch(text)
	if parts == nil {
		limit, err := time.ParseDuration(text)
		if err != nil && text != "" {
			return 0, fmt.Errorf("--time is %q: write it like 90m, 4h, 04:00:00 or 2-00:00:00", text)
		}
		return limit, nil
	}
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	if parts[1] == "" && parts[4] == "" {
		units = []time.Duration{0, time.Minute, time.Second, 0}
	}
	var limit time.Duration
	for i, unit := range units {
		count, _ := strconv.Atoi(parts[i+1])
		limit += time.Duration(count) * unit
	}
	return limit, nil
}
