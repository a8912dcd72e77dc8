package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/solvers/helmholtz"
	"github.com/oplab/oplab/solvers/randfield"
)

// The rows have the domains, frequencies and speed ranges of the paper's two experiments.
func init() {
	register(kind{name: "helmholtz", order: 50, environment: solverPeers, script: "helmholtz.py", rows: []row{
		helmholtzRow(64, 5000, helmholtz.Problem{Spacing: 1270.0 / 63, Frequency: 15, Source: helmholtz.Point{X: 610, Z: 10}, Order: 2}),
		helmholtzRow(128, 3000, helmholtz.Problem{Spacing: 30, Frequency: 7, Source: helmholtz.Point{X: 2910, Z: 3055}, Order: 2}),
	}})
}

// helmholtzRow times one sample of a data set, from speed to pressure, in a random medium from 1500 m/s to fastest.
// Errors are against elements of order 4, and a peer fails unless its field is ours to 1e-9.
func helmholtzRow(side int, fastest float64, problem helmholtz.Problem) row {
	solve := func(ctx context.Context, p helmholtz.Problem, speed []float64) ([]complex128, error) {
		field, err := p.Solve(ctx, mat.NewDense(side, side, speed))
		if err != nil {
			return nil, err
		}
		return field.Grid().RawCMatrix().Data, nil
	}
	prepare := func(ctx context.Context, folder string) error {
		samples, err := randfield.Matern{}.Sample(ctx, 1, 1, side, side)
		if err != nil {
			return err
		}
		speed := samples[0]
		floats.AddConst(-floats.Min(speed), speed)
		floats.Scale((fastest-1500)/floats.Max(speed), speed)
		floats.AddConst(1500, speed)
		ours, err := solve(ctx, problem, speed)
		if err != nil {
			return err
		}
		finer := problem
		finer.Order = 4
		reference, err := solve(ctx, finer, speed)
		if err != nil {
			return err
		}
		for i := range reference { // zero marks the nodes near the source, where the true field is singular
			if h := problem.Spacing; math.Hypot(float64(i%side)-problem.Source.X/h, float64(i/side)-problem.Source.Z/h) <= 3 {
				reference[i] = 0
			}
		}
		return errors.Join(
			arrays.Write(filepath.Join(folder, "speed.npy"), arrays.New(speed, side, side)),
			arrays.Write(filepath.Join(folder, "ours.npy"), arrays.New(ours, side, side)),
			arrays.Write(filepath.Join(folder, "reference.npy"), arrays.New(reference, side, side)))
	}
	ours := func(ctx context.Context, folder string) (workload, error) {
		array, err := arrays.Read(ctx, filepath.Join(folder, "speed.npy"), nil)
		if err != nil {
			return workload{}, err
		}
		speed, err := array.Float64s()
		var pressure []complex128
		return workload{
			run: func() (err error) {
				pressure, err = solve(ctx, problem, speed)
				return err
			},
			accuracy: func() (float64, error) {
				reference, err := arrays.Read(ctx, filepath.Join(folder, "reference.npy"), nil)
				if err != nil {
					return 0, err
				}
				want := reference.Complex128s()
				for i := range want {
					if want[i] == 0 {
						pressure[i] = 0
					}
				}
				return cmplxs.Distance(pressure, want, 2) / cmplxs.Norm(want, 2), nil
			},
		}, err
	}
	return row{
		name:  fmt.Sprintf("helmholtz %d×%d, %g Hz", side, side, problem.Frequency),
		peers: []string{"scipy-dissection", "scipy-mmd"}, settings: problem, oneThread: true, size: side * side,
		prepare: prepare, ours: ours,
	}
}
