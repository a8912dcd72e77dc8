//go:build !amd64 || purego

package panel

// vector is false here, so the compiler drops every call of the functions below.
const vector = false

func updateVector(_, _ *float64, _, _ int, _ *float64, _ int)                  {}
func multipliersVector(_, _ *float64, _ int, _ *float64, _ int)                {}
func complexMultipliersVector(_, _ *float64, _ int, _ *float64, _ int)         {}
func addVector(_ *float64, _ int, _ *float64, _, _, _ int)                     {}
func dotVector(_ *[2][Height]float64, _ *float64, _ int, _, _ *float64, _ int) {}
