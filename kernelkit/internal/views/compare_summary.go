package views

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
)

func ComparisonSummary(c Comparison) kernelkit.View {
	return func() (any, error) {
		if len(c.Results) == 0 {
			return nil, errNoResults
		}
		table := kernelkit.Table{Title: heading(c, "Relative L2 test error"), Digits: 2, Columns: []string{"Variant"}}
		for _, name := range c.Experiments() {
			table.Columns = append(table.Columns, cmp.Or(problem(c, name), "Error"))
		}
		var seeds []int
		lone := false
		for _, label := range c.Labels() {
			row := []any{label}
			for _, name := range c.Experiments() {
				var value any
				if each := c.On(name).Errors(label); len(each) > 1 {
					value, seeds = kernelkit.PlusMinus{Mean: stat.Mean(each, nil), Spread: stat.StdDev(each, nil)}, append(seeds, len(each))
				} else if len(each) == 1 {
					value, lone = each[0], true
				}
				row = append(row, value)
			}
			table.Add(row...)
		}
		table.Best.Of, table.Note = slices.Clone(table.Columns[1:]), smallPrint(c, seedsNote(seeds, lone), "The lowest is in bold.")
		return table, nil
	}
}

func seedsNote(seeds []int, lone bool) string {
	if len(seeds) == 0 {
		return "Each is of one run."
	}
	note := fmt.Sprint("Mean ± sample standard deviation over ", slices.Min(seeds))
	if slices.Max(seeds) > slices.Min(seeds) {
		note += fmt.Sprint(" to ", slices.Max(seeds))
	}
	if lone {
		return note + " seeds; a number alone is of one run."
	}
	return note + " seeds."
}
