package command

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/kernelkit/lab"
)

func init() { commands = append(commands, newSweep) }

// swept is the result of `oplab sweep`. Only a sweep that was waited for has Results.
type swept struct {
	lab.SweepStatus
	Results []experiment.Result `json:"results,omitempty"`
}

func newSweep(a *app) *cobra.Command {
	var f sweepFlags
	var dryRun, detach, status bool
	var export, out string
	cmd := &cobra.Command{
		Use:   "sweep {thesis | paper | EXPERIMENT... | --inputs FILE --targets FILE | --trajectories FILE}",
		Short: "Train a grid of runs, on this machine's GPUs or cores, or on Slurm",
		Long: "Train every combination of the values that the flags list, each run in a process of its own.\n" +
			"The sweeps thesis and paper make what those documents' figures need. Repeated, a sweep does only what is missing.\n\n" +
			"Experiments: " + strings.Join(experiment.Names(), ", "),
		Example: "  oplab sweep smooth-1 lif-2 --model transformer,fno --seed 0-2\n" +
			"  oplab sweep helmholtz-7 --width 16,32 --set Model.Modes=4,8 --dry-run\n" +
			"  oplab sweep --trajectories flow.npy --history 1,2,4 --model fno,unet\n" +
			"  oplab sweep paper --preset paper --slurm --partition gpu --gpus 1 --time 4h --memory 48G\n" +
			"  oplab sweep paper --preset paper --export results   # then: oplab runs import results/*",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := f.sweep(cmd, args)
			if err != nil {
				return err
			}
			faulty := slices.ContainsFunc(s.Variants, func(v experiment.Variant) bool { return v.Experiment.Check() != nil })
			if err := a.needPlugin(cmd, !faulty && !status && !cmd.Flags().Changed("export")); err != nil {
				return err
			}
			var result lab.SweepStatus
			switch ctx := cmd.Context(); {
			case dryRun:
				return a.dryRun(cmd, s)
			case detach:
				result, err = s.Submit(ctx)
			case status:
				result, err = s.Status()
			case cmd.Flags().Changed("export"):
				return a.exportSweep(cmd, s, export)
			default:
				return a.runSweep(cmd, s, out)
			}
			if err != nil {
				return err
			}
			return a.report(cmd, swept{SweepStatus: result}, result.Table().String()+"\n")
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.declare(cmd)
	flags.BoolVar(&dryRun, "dry-run", false, "print the scripts and the estimated cost, and start nothing")
	flags.BoolVar(&detach, "detach", false, "submit to Slurm, and return at once")
	flags.BoolVar(&status, "status", false, "print where each task stands, and start nothing")
	flags.StringVar(&export, "export", "", "copy what is done to this `folder`, for oplab runs import")
	flags.StringVar(&out, "out", "", "also save the errors and curves as a record, in this .json `file`")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "detach", "status", "export", "out")
	return cmd
}

func (a *app) dryRun(cmd *cobra.Command, s lab.Sweep) error {
	if s.Threads > 0 { // time the steps as the jobs would take them
		_ = os.Setenv("OPLAB_THREADS", strconv.Itoa(s.Threads))
	}
	plan, err := s.DryRun(cmd.Context())
	if err != nil {
		return err
	}
	return a.report(cmd, plan, plan.String()+"\n")
}

func (a *app) exportSweep(cmd *cobra.Command, s lab.Sweep, dir string) error {
	if dir == "" {
		return errors.New("--export needs a folder")
	}
	status, err := s.Export(cmd.Context(), dir)
	if err != nil {
		return err
	}
	done := status.Count(sweep.Done)
	text := fmt.Sprintf("Exported the results of %d of %d tasks. On the other machine: oplab runs import %s/*\n", done, len(status.Tasks), dir)
	if err := a.report(cmd, swept{SweepStatus: status}, text); err != nil || done == len(status.Tasks) {
		return err
	}
	return errors.New("the export is not complete: --status shows what is lacking, and a later --export adds it")
}

func (a *app) runSweep(cmd *cobra.Command, s lab.Sweep, out string) error {
	if out != "" && !strings.HasSuffix(out, ".json") {
		return fmt.Errorf("--out is %q: the name must end in .json", out)
	}
	c, err := s.Run(cmd.Context())
	if len(c.Results) == 0 || cmd.Context().Err() != nil { // else every run failed, and the status says why
		return err
	}
	status, err := s.Status()
	if err != nil {
		return err
	}
	table, err := c.Table()()
	if err != nil {
		return err
	}
	var lacking error
	text := fmt.Sprintln(table)
	if left := len(status.Tasks) - status.Count(sweep.Done); left > 0 {
		lacking = fmt.Errorf("%d of %d tasks failed; the sweep, repeated, tries only those again", left, len(status.Tasks))
		text = status.Table().String() + "\n\n" + text
	}
	if err = a.report(cmd, swept{status, c.Results}, text); err == nil && out != "" {
		err = c.Save(out)
	}
	return errors.Join(err, lacking)
}
