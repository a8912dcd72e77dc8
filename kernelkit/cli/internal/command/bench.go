package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
)

func init() { commands = append(commands, newBench, newBenchWorker) }

func newBench(a *app) *cobra.Command {
	var options bench.Options
	var list bool
	cmd := &cobra.Command{
		Use:   "bench [KIND]",
		Short: "Time this machine beside the Python peers",
		Long: "Times oplab beside its peers, which are installed in private environments on first use.\n" +
			"Each side has its own process, with the same threads and allocator setting. The sides take\n" +
			"turns, and the quickest run of each counts. The kind darcy instead trains each side once,\n" +
			"and compares their test errors.\n\n" +
			"Kinds: " + strings.Join(bench.Kinds(), ", ") + ". With no KIND, all run.",
		Example:   "  oplab bench fno\n  oplab bench transformer --row prediction --peer jax --json",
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
	flags.IntVar(&options.Rounds, "rounds", 3, "turns that each side takes")
	flags.IntVar(&options.Threads, "threads", 0, "threads for each side (default one a core)")
	cmd.MarkFlagsMutuallyExclusive("peer", "alone")
	return cmd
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
