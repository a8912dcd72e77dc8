package datafiles

import (
	"math"
	"testing"

	"github.com/oplab/oplab/operators/dataset"
)

func TestOnlySmoothSeamsLookPeriodic(t *testing.T) {
	const rows, columns = 12, 16
	round := func(j, n int, phase float64) float64 { return math.Sin(2*math.Pi*float64(j)/float64(n) + phase) }
	for name, along := range map[string]func(j int, phase float64) float64{
		"periodic":          func(j int, phase float64) float64 { return round(j, columns, phase) },
		"with both ends":    func(j int, phase float64) float64 { return round(j, columns-1, phase) },
		"zero at both ends": func(j int, phase float64) float64 { return phase * round(j, 2*(columns-1), 0) },
		"insulated":         func(j int, phase float64) float64 { return phase * round(j, 2*(columns-1), math.Pi/2) },
	} {
		set := dataset.Set{States: dataset.Zeros(4, 3, rows, columns, 1)}
		for at := range set.States.Values {
			phase := float64(at / rows / columns)
			set.States.Values[at] = float32(round(at/columns%rows, rows, phase) * along(at%columns, phase))
		}
		if got, err := looksPeriodic(set); err != nil || got != (name == "periodic") {
			t.Errorf("%s: got %t (%v)", name, got, err)
		}
	}
}
