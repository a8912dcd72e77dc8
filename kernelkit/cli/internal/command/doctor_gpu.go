package command

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/gpucheck"
)

func init() { commands = append(commands, newGPUCheckWorker) }

// withGPUCheck gives the doctor --gpu-check, which takes the place of its usual examination.
func withGPUCheck(newDoctor func(*app) *cobra.Command) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		var wanted bool
		var options gpucheck.Options
		cmd := newDoctor(a)
		examine := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			switch {
			case wanted:
				return checkGPU(a, cmd, options)
			case cmd.Flags().Changed("out") || cmd.Flags().Changed("deadline"):
				return errors.New("--out and --deadline need --gpu-check")
			}
			return examine(cmd, args)
		}
		cmd.Example += "\n  oplab doctor --gpu-check --out report.json"
		flags := cmd.Flags()
		flags.BoolVar(&wanted, "gpu-check", false, "test the GPU against the CPU, time it beside this machine's PyTorch and JAX, and write a report")
		flags.StringVar(&options.Out, "out", "gpu-check.json", "the GPU check's report `file`")
		flags.DurationVar(&options.Deadline, "deadline", 9*time.Minute, "end the GPU check after this `time`, and report what it has")
		return cmd
	}
}

func checkGPU(a *app, cmd *cobra.Command, options gpucheck.Options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	options.Worker, options.BenchWorker, options.Progress = []string{self, "gpu-check-worker"}, []string{self, "bench-worker"}, cmd.ErrOrStderr()
	report, err := gpucheck.Run(cmd.Context(), options)
	if report.Verdict == "" {
		return err
	}
	if err := errors.Join(err, a.report(cmd, report, report.Text())); err != nil {
		return err
	}
	if report.Verdict != gpucheck.Passed {
		return fmt.Errorf("the GPU check's verdict is %q: see %s", report.Verdict, options.Out)
	}
	cmd.PrintErrln("The report is", options.Out)
	return nil
}

// newGPUCheckWorker is the process in which the GPU check uses the device.
func newGPUCheckWorker(*app) *cobra.Command {
	return &cobra.Command{
		Use:     "gpu-check-worker TASK...",
		Short:   "Do one task of the GPU check",
		Example: "  oplab gpu-check-worker reference > cpu-values.json",
		Hidden:  true,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return gpucheck.Serve(cmd.Context(), args, cmd.OutOrStdout())
		},
	}
}
