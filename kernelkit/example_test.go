package kernelkit_test

import (
	"fmt"
	"math"

	"github.com/oplab/oplab/kernelkit"
)

func ExampleTable() {
	table := kernelkit.Table{Title: "Forward differences of eˣ at 0", Columns: []string{"h", "error"}}
	for _, h := range []float64{0.1, 0.01, 0.001} {
		table.Add(h, math.Expm1(h)/h-1)
	}
	kernelkit.Show(table)
	// Output:
	// Forward differences of eˣ at 0
	//     h    error
	// ─────  ───────
	// 0.100  5.17e-2
	// 0.010  5.02e-3
	// 0.001  5.00e-4
}

// Outside a notebook a slider shows its first frame.
func ExampleSlider() {
	kernelkit.Show(kernelkit.Slider{
		Label: "α", Values: []float64{0.25, 0.5, 0.75}, Start: 0.5,
		Draw: func(alpha float64) any { return fmt.Sprintf("Γ(α) = %.4f", math.Gamma(alpha)) },
	})
	// Output:
	// α = 0.5
	// Γ(α) = 1.7725
}

func ExampleCheck() {
	square := math.Pow(math.Gamma(0.5), 2)
	kernelkit.Check("Γ(½)² is π", math.Abs(square-math.Pi) < 1e-12, square)
	// Output: ✓ Γ(½)² is π (3.14)
}

func ExampleCheckExercise() {
	answer := math.NaN() // the reader's line
	kernelkit.CheckExercise("Γ(3/2)", answer, math.Gamma(1.5), 1e-6, "Γ(z + 1) = z Γ(z)")
	// Output: ○ Γ(3/2) (not checked: no answer yet)
}
