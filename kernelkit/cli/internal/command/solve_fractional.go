package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/solvers/fractional"
)

func init() { solveCommands = append(solveCommands, newSolveFractional) }

func newSolveFractional(a *app) *cobra.Command {
	var equation fractional.Equation
	var forcing, out string
	cmd := &cobra.Command{
		Use:   "fractional --alpha A --forcing FILE --out FILE",
		Short: "Solve a linear time-fractional equation",
		Long: "Solves D u = mu·u + f from u = u0 at the first time, where D is the tempered Caputo\n" +
			"derivative e^(-sigma·t)·D^alpha[e^(sigma·t)·u].\n\n" +
			"The forcing is a table with the columns t and f, linear between rows, on any increasing\n" +
			"mesh. The time is the first column, unless the header names the second as t or time, in\n" +
			"any letter case. The result is a table of t and u on the same mesh.",
		Example: "  oplab solve fractional --alpha 0.5 --mu -1 --u0 1 --forcing f.csv --out u.csv\n" +
			"  oplab solve fractional --alpha 0.8 --sigma 2 --forcing log.csv:time,current --out u.npy",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := arrays.CheckOutput(out); err != nil {
				return err
			}
			table, err := arrays.Read(cmd.Context(), forcing, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			t, f, err := forcingColumns(table)
			if err != nil {
				return fmt.Errorf("%s: %w", forcing, err)
			}
			cmd.PrintErrf("Solving on %d times by the %v method\n", len(t), equation.Method)
			solutions, err := equation.SolveAll(cmd.Context(), t, [][]float64{f})
			if err != nil {
				return fmt.Errorf("solving for %s: %w", forcing, err)
			}
			u, last := solutions[0], len(t)-1
			if err := arrays.Write(out, solutionTable(t, u)); err != nil {
				return err
			}
			return a.report(cmd,
				map[string]any{"out": out, "rows": len(t), "method": equation.Method, "final_t": t[last], "final_u": u[last]},
				fmt.Sprintf("Wrote %d rows of t and u to %s; u(%g) = %.10g\n", len(t), out, t[last], u[last]))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Float64Var(&equation.Alpha, "alpha", 0, "order of the derivative, with 0 < alpha ≤ 1")
	flags.Float64Var(&equation.Sigma, "sigma", 0, "tempering, at least 0 (default 0)")
	flags.Float64Var(&equation.Mu, "mu", 0, "coefficient of u: negative relaxes, positive grows (default 0)")
	flags.Float64Var(&equation.U0, "u0", 0, "value at the first time (default 0)")
	flags.StringVar(&forcing, "forcing", "", "table of t and f, as `FILE[:NAME]`")
	flags.StringVar(&out, "out", "", "`FILE` to write, ending in .csv or .npy")
	flags.BoolVar(&equation.Shifted, "shifted", false, "temper u - u0 in place of u")
	flags.TextVar(&equation.Method, "method", fractional.Exact, "`name` of the method: exact, l1 or corrected-l1")
	for _, name := range []string{"alpha", "forcing", "out"} {
		_ = cmd.MarkFlagRequired(name) // fails only for an unknown flag
	}
	return cmd
}

// forcingColumns takes t from the first column and f from the second, unless the header says otherwise.
func forcingColumns(table arrays.Array) (t, f []float64, err error) {
	if len(table.Shape) != 2 || table.Shape[1] != 2 {
		advice := "save one row for each time"
		if len(table.Columns) > 2 {
			advice = fmt.Sprintf("pick two of %q, as in FILE:t,f", table.Columns)
		}
		return nil, nil, fmt.Errorf("the forcing is %s, and must be N×2, with the columns t and f: %s", arrays.FormatShape(table.Shape), advice)
	}
	values, err := table.Float64s()
	if err != nil {
		return nil, nil, err
	}
	for row := range slices.Chunk(values, 2) {
		t, f = append(t, row[0]), append(f, row[1])
	}
	if table.Columns == nil {
		return t, f, nil
	}
	switch lead := timeScore(table.Columns[1]) - timeScore(table.Columns[0]); {
	case lead <= 0:
		return t, f, nil
	case lead > 1:
		return f, t, nil
	// A lone T may be a temperature and a lone f a frequency, but time increases.
	case !slices.IsSorted(t):
		return f, t, nil
	case !slices.IsSorted(f):
		return t, f, nil
	}
	return nil, nil, fmt.Errorf("either of the columns %q and %q may be the time, as both increase: name that one t in the header", table.Columns[0], table.Columns[1])
}

// timeUnit matches a heading that is a unit of time, or ends with one as in "T (ms)".
var timeUnit = regexp.MustCompile(`(?i)^(sec|seconds?|minutes?|hours?|days?)$|[ _(\[]([mµμun]?s|sec|min|h)[)\]]?$`)

// timeScore says how surely a heading names the time: 3 for t, time or T (s),
// 1 for T, -1 for the forcing's names, and 0 for any other.
func timeScore(heading string) int {
	name := heading
	if unit := strings.IndexAny(heading, " _(["); unit >= 0 {
		name = heading[:unit]
	}
	switch lower := strings.ToLower(name); {
	case name == "t", lower == "time", timeUnit.MatchString(heading) && (name == "T" || name == heading):
		return 3
	case name == "T":
		return 1
	case lower == "f", lower == "force", lower == "forcing":
		return -1
	}
	return 0
}

func solutionTable(t, u []float64) arrays.Array {
	values := make([]float64, 0, 2*len(t))
	for j := range t {
		values = append(values, t[j], u[j])
	}
	table := arrays.New(values, len(t), 2)
	table.Columns = []string{"t", "u"}
	return table
}
