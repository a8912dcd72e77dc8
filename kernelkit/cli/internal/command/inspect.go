package command

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

func init() { commands = append(commands, newInspect) }

func newInspect(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "inspect FILE[:NAME]",
		Short: "List a data file's arrays",
		Long: `List the name, shape, type and range of each array in a data file: .npy, .npz,
CSV, MATLAB .mat, HDF5, PyTorch .pt or safetensors. The range is that of the
finite values, and for complex ones that of their moduli. NAME may stack arrays
with *, and a slice may follow, as in "oplab convert".`,
		Example: "  oplab inspect darcy.mat\n  oplab inspect --json darcy.mat:coeff\n  oplab inspect 'runs.h5:*/data[:, 0]'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			summaries, err := arrays.Inspect(cmd.Context(), args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "SHAPE", "TYPE", "MIN", "MAX", ""}}
			for _, s := range summaries {
				rows = append(rows, summaryRow(s))
			}
			return a.report(cmd, summaries, alignColumns(rows))
		},
	}
}

func summaryRow(s arrays.Summary) []string {
	if s.Error != "" {
		return []string{s.Name, "", "", "", "", s.Error}
	}
	var notes []string
	if s.Columns != nil {
		notes = append(notes, "columns "+strings.Join(s.Columns, ", "))
	}
	if strings.HasPrefix(s.DType, "complex") {
		notes = append(notes, "range of the modulus")
	}
	if s.NonFinite > 0 {
		notes = append(notes, fmt.Sprintf("%d NaN or infinite", s.NonFinite))
	}
	return []string{s.Name, arrays.FormatShape(s.Shape), s.DType, optionalCell("%.7g", s.Min), optionalCell("%.7g", s.Max), strings.Join(notes, "; ")}
}

// optionalCell spells a value that may be absent, using floatFormat if it is a float64.
func optionalCell(floatFormat string, value any) string {
	switch value.(type) {
	case nil:
		return ""
	case float64:
		return fmt.Sprintf(floatFormat, value)
	}
	return fmt.Sprint(value)
}

// alignColumns lays out a table for a terminal. Cells come from files, so their control characters are blanked.
func alignColumns(rows [][]string) string {
	var padded, out strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprint(w, strings.Map(func(r rune) rune { return max(r, ' ') }, cell), "\t")
		}
		_, _ = fmt.Fprintln(w)
	}
	_ = w.Flush()
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
