package kernelkit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// PlusMinus is a cell of a [Table] that reads 1.23 ± 0.04, or (1.23 ± 0.04)e-3. Both numbers end at
// the same place, which is late enough to show the spread. In CSV they have a column each.
type PlusMinus struct{ Mean, Spread float64 }

// mostExtraDigits bounds those that a mean gains from a small spread.
const mostExtraDigits = 4

// text takes the power of ten, and the least number of decimals, from the spelling of the mean alone.
func (v PlusMinus) text(mean string) string {
	if sum := v.Mean + v.Spread; math.IsNaN(sum) || math.IsInf(sum, 0) || v.Mean == 0 {
		return mean + " ± " + shortNumber(v.Spread, 2)
	}
	mantissa, exponent, scaled := strings.Cut(mean, "e")
	power, _ := strconv.Atoi(exponent)
	_, fraction, _ := strings.Cut(mantissa, ".")
	decimals, spread := len(fraction), math.Abs(v.Spread)/math.Pow10(power)
	for spread > 0 && spread < 0.95*math.Pow10(-decimals) && decimals < len(fraction)+mostExtraDigits {
		decimals++
	}
	fixed := func(x float64) string { return groupThousands(strconv.FormatFloat(x, 'f', decimals, 64)) }
	both := fixed(v.Mean/math.Pow10(power)) + " ± " + fixed(spread)
	return choose(scaled, "("+both+")e"+exponent, both)
}

// spreadsApart gives each column that holds a PlusMinus a second, for its spreads.
func (t Table) spreadsApart() Table {
	t.Columns, t.Rows, t.Best = slices.Clone(t.Columns), slices.Clone(t.Rows), Best{}
	for j := t.width() - 1; j >= 0; j-- {
		if !slices.ContainsFunc(t.Rows, func(row []any) bool { _, is := row[j].(PlusMinus); return is }) {
			continue
		}
		if len(t.Columns) > 0 {
			t.Columns = slices.Insert(t.Columns, j+1, fmt.Sprint(t.Columns[j], " spread"))
		}
		for i, row := range t.Rows {
			t.Rows[i] = slices.Insert(slices.Clone(row), j+1, nil)
			if v, is := row[j].(PlusMinus); is {
				t.Rows[i][j], t.Rows[i][j+1] = v.Mean, v.Spread
			}
		}
	}
	return t
}

// spreadsJoined merges each column that is headed Spread into the one before it, if both hold only floats.
func (t Table) spreadsJoined() Table {
	t.Columns, t.Rows = slices.Clone(t.Columns), slices.Clone(t.Rows)
	for j := len(t.Columns) - 1; j > 0; j-- {
		unfit := func(row []any) bool {
			_, mean := asFloat(row[j-1])
			_, spread := asFloat(row[j])
			return row[j] != nil && (!mean || !spread)
		}
		if !strings.EqualFold(t.Columns[j], "spread") || slices.Contains(t.Best.Of, t.Columns[j]) || slices.ContainsFunc(t.Rows, unfit) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, j, j+1)
		for i, row := range t.Rows {
			if t.Rows[i] = slices.Delete(slices.Clone(row), j, j+1); row[j] != nil {
				t.Rows[i][j-1] = PlusMinus{asNumber(row[j-1]), asNumber(row[j])}
			}
		}
	}
	return t
}
