package command

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
)

func init() { commands = append(commands, newBench, newBenchWorker) }

func newBench(a *app) *cobra.Command {
	var options bench.Options
	var list bool
	var beside string
	cmd := &cobra.Command{
		Use:   "bench [KIND]",
		Short: "Time this machine beside the Python peers",
		Long: "Times oplab beside its peers, which are installed in private environments on first use.\n" +
			"Each side has its own process, with the same device, precision, threads and allocator setting.\n" +
			"The sides take turns, with the same number of tries, and the quickest of each counts. The kind\n" +
			"darcy instead trains each side once, and compares their test errors; burgers does so in equal times.\n" +
			"The kind stream trains on 8 GB from disk and from memory, and needs 17 GB of disk in oplab's home.\n\n" +
			"Kinds: " + strings.Join(bench.Kinds(), ", ") + ".\n" +
			"With no KIND, all run but " + strings.Join(bench.OnRequest(), " and ") + ".",
		Example:   "  oplab bench fno\n  oplab bench transformer --row prediction --peer jax --json\n  oplab bench fno --alone --beside ./older-oplab\n  oplab bench stream --row '1 GB'",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: bench.Kinds(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				options.Kind = args[0]
			}
			if list {
				names, err := bench.Rows(options)
				if err != nil {
					return err
				}
				return a.report(cmd, names, strings.Join(names, "\n")+"\n")
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options.Worker, options.Progress = []string{self, "bench-worker"}, cmd.ErrOrStderr()
			if cmd.Flags().Changed("beside") {
				if options.Beside, err = workerOf(cmd.Context(), beside); err != nil {
					return err
				}
			}
			results, err := bench.Run(cmd.Context(), options)
			if err != nil {
				cmd.PrintErr(bench.Text(results)) // the rows that were finished
				return err
			}
			return a.report(cmd, results, bench.Text(results))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&list, "list", false, "print the rows' names, and time nothing")
	flags.StringArrayVar(&options.Rows, "row", nil, "time only rows whose name contains this `text` (repeatable)")
	flags.StringSliceVar(&options.Peers, "peer", nil, "time only these `peers`")
	flags.BoolVar(&options.Alone, "alone", false, "time no peer, and install none")
	flags.StringVar(&beside, "beside", "", "time the oplab binary at this `path` too, as one more side")
	flags.IntVar(&options.Rounds, "rounds", 3, "turns that each side takes")
	flags.IntVar(&options.Threads, "threads", 0, "threads for each side (default one a core)")
	cmd.MarkFlagsMutuallyExclusive("peer", "alone")
	return cmd
}

// workerOf is the command line with which another oplab binary takes its turns.
func workerOf(ctx context.Context, path string) ([]string, error) {
	help, err := exec.CommandContext(ctx, path, "bench-worker", "--help").Output()
	if err != nil {
		return nil, fmt.Errorf("--beside %q does not run as an oplab binary: %w", path, err)
	}
	if !bytes.Contains(help, []byte("bench-worker ROW FOLDER")) {
		return nil, fmt.Errorf("--beside %q is not an oplab binary: it has no command bench-worker", path)
	}
	return []string{path, "bench-worker"}, nil
}

// newBenchWorker is the process in which bench times our side of one row.
func newBenchWorker(*app) *cobra.Command {
	return &cobra.Command{
		Use:     "bench-worker ROW FOLDER",
		Short:   "Take oplab's turns in one row of a benchmark",
		Example: "  echo 5 | oplab bench-worker 'large matrix product' .",
		Hidden:  true,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return bench.Serve(cmd.Context(), args[0], args[1], inThisProcess, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

// inThisProcess is a [bench.Command]. Its time and memory count as the caller's.
func inThisProcess(result any, args ...string) error {
	var out, messages bytes.Buffer
	if Execute(nil, append([]string{"--json"}, args...), &out, &messages) != 0 {
		return errors.New(strings.TrimSpace(messages.String()))
	}
	return json.Unmarshal(out.Bytes(), result)
}
