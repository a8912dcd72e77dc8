package fractional

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// sineCoefficients expands each row, ends included, in sin(πx), sin(2πx), … and
// returns the coefficients as [mode][row]. Modes that hold only rounding are nil.
func sineCoefficients(rows [][]float64, points int) [][]float64 {
	transform := fourier.NewDST(points - 2)
	byRow, largest := make([][]float64, len(rows)), make([]float64, points-2)
	for n, row := range rows {
		byRow[n] = transform.Transform(nil, row[1:points-1])
		for k, c := range byRow[n] {
			largest[k] = max(largest[k], math.Abs(c))
		}
	}
	byMode, rounding := make([][]float64, points-2), 1e-13*floats.Max(largest)
	for k := range byMode {
		if largest[k] <= rounding {
			continue
		}
		byMode[k] = make([]float64, len(rows))
		for n := range rows {
			byMode[k][n] = byRow[n][k] / float64(points-1)
		}
	}
	return byMode
}

// sineSeries is the inverse of sineCoefficients.
func sineSeries(byMode [][]float64, rows, points int) [][]float64 {
	u := make([][]float64, rows)
	for n := range u {
		u[n] = make([]float64, points)
	}
	var present []int
	for k, amplitude := range byMode {
		if amplitude != nil {
			present = append(present, k)
		}
	}
	const fewModes = 32 // up to here, summing is cheaper than a transform
	if len(present) <= fewModes {
		sine := make([]float64, points)
		for _, k := range present {
			for j := 1; j < points-1; j++ {
				sine[j] = math.Sin(math.Pi * float64((k+1)*j) / float64(points-1))
			}
			for n, row := range u {
				floats.AddScaled(row, byMode[k][n], sine)
			}
		}
		return u
	}
	transform := fourier.NewDST(points - 2)
	for n, row := range u {
		inner := row[1 : points-1]
		for _, k := range present {
			inner[k] = byMode[k][n] / 2
		}
		transform.Transform(inner, inner)
	}
	return u
}
