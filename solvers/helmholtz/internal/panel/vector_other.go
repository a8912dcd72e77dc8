//go:build !amd64 || purego

package panel

// vector is false here, so the functions below are never called.
var vector = false

func updateVector(_, _ *float64, _, _ int, _ *float64, _ int)                  {}
func multipliersVector(_, _ *float64, _ int, _ *float64, _ int)                {}
func complexMultipliersVector(_, _ *float64, _ int, _ *float64, _ int)         {}
func addVector(_ *float64, _ int, _ *float64, _, _, _ int)                     {}
func dotVector(_ *[2][Height]float64, _ *float64, _ int, _, _ *float64, _ int) {}
