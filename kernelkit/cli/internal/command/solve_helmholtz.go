package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/solvers/helmholtz"
)

func init() { solveCommands = append(solveCommands, newSolveHelmholtz) }

func newSolveHelmholtz(a *app) *cobra.Command {
	var problem helmholtz.Problem
	var speedFile, out string
	var source []float64
	cmd := &cobra.Command{
		Use:   "helmholtz --speed FILE --spacing H --frequency HZ --source X,Z --out FILE",
		Short: "Compute the pressure of a point source at one frequency",
		Long: "Solves −Δp − (ω/c)²p = −iω·δ(x − source), with p = 0 on top and absorbing sides and bottom.\n" +
			"The speed c is an array [depth, x] in m/s, bilinear between nodes, with row 0 on the surface.\n" +
			"Writes the complex pressure on the same grid, as .npy or CSV.",
		Example: "  oplab solve helmholtz --speed c.npy --spacing 20 --frequency 15 --source 610,10 --out p.npy",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(source) != 2 {
				return fmt.Errorf("--source is %v; it needs two numbers, x and depth in metres, as in --source 610,10", source)
			}
			problem.Source = helmholtz.Point{X: source[0], Z: source[1]}
			if err := arrays.CheckOutput(out); err != nil {
				return err
			}
			input, _ := os.Stat(speedFile)
			if output, err := os.Stat(out); err == nil && os.SameFile(input, output) {
				return fmt.Errorf("--out %s is the speed file; choose another name", out)
			}
			speed, err := readSpeed(cmd.Context(), speedFile, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			rows, cols := speed.Dims()
			cmd.PrintErrf("Solving on %d×%d nodes at %g Hz\n", rows, cols, problem.Frequency)
			start := time.Now()
			field, err := problem.Solve(cmd.Context(), speed)
			if err != nil {
				return err
			}
			seconds := time.Since(start).Seconds()
			if field.PhaseError() > 0.05 {
				cmd.PrintErrf("Warning: too few points a wavelength for an accurate field: at order %d a wave falls about %.2g radians out of step. Use a higher --order or a finer grid.\n",
					field.Order(), field.PhaseError())
			}
			if err := arrays.Write(out, arrays.New(field.Grid().RawCMatrix().Data, rows, cols)); err != nil {
				return err
			}
			return a.report(cmd,
				map[string]any{"out": out, "shape": []int{rows, cols}, "order": field.Order(), "phase_error": field.PhaseError(), "seconds": seconds},
				fmt.Sprintf("Wrote %s: complex pressure on %d×%d nodes, from elements of order %d\n", out, rows, cols, field.Order()))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&speedFile, "speed", "", "wave speed in m/s, an array [depth, x] in `FILE[:NAME]`")
	flags.Float64Var(&problem.Spacing, "spacing", 0, "distance between nodes, in `metres`")
	flags.Float64Var(&problem.DepthSpacing, "depth-spacing", 0, "distance between rows, in `metres`, if it differs")
	flags.Float64Var(&problem.Frequency, "frequency", 0, "frequency, in `hertz`")
	flags.Float64SliceVar(&source, "source", nil, "position `X,Z` of the source, in metres from the top left node")
	flags.Lookup("source").DefValue = "" // or the help shows "(default [])"
	flags.IntVar(&problem.Order, "order", 0, "polynomial `degree` on each cell, 1 to 8; 1 is the five-point stencil (default: to suit the medium)")
	flags.StringVar(&out, "out", "", "the `FILE` to write, .npy or .csv")
	for _, name := range []string{"speed", "spacing", "frequency", "source", "out"} {
		_ = cmd.MarkFlagRequired(name) // fails only for a flag that does not exist
	}
	return cmd
}

func readSpeed(ctx context.Context, spec string, progress io.Writer) (*mat.Dense, error) {
	array, err := arrays.Read(ctx, spec, progress)
	if err != nil {
		return nil, err
	}
	if len(array.Shape) != 2 || array.Len() == 0 {
		return nil, fmt.Errorf("%s has shape %s; the speed needs two axes, [depth, x], of at least 2 nodes each", spec, arrays.FormatShape(array.Shape))
	}
	values, err := array.Float64s()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	return mat.NewDense(array.Shape[0], array.Shape[1], values), nil
}
