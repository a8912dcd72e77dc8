package kernelkit

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// Best chooses the numbers of a [Table] that are in bold: the lowest of each named column, and any that equal it.
// Plain text and CSV have no bold.
type Best struct {
	Of      []string // headings
	Highest bool     // the highest instead
	InRows  bool     // compares those columns along each row, not down each of them
	Within  string   // a heading: only rows with the same value there are compared
}

func (b Best) check(columns []string) error {
	for _, heading := range append(slices.Clone(b.Of), b.Within) {
		if heading != "" && !slices.Contains(columns, heading) {
			return fmt.Errorf("the table's Best names the column %q, and it has only %q", heading, columns)
		}
	}
	return nil
}

// bestCells lists the row and column of each.
func (t Table) bestCells() (all [][2]int) {
	least, cells, within := map[string]float64{}, map[string][][2]int{}, slices.Index(t.Columns, t.Best.Within)
	for j, heading := range t.Columns {
		for i := 0; slices.Contains(t.Best.Of, heading) && i < len(t.Rows); i++ {
			v, rivals := asNumber(t.Rows[i][j]), fmt.Sprint(j)
			if t.Best.Highest {
				v = -v
			}
			if t.Best.InRows {
				rivals = fmt.Sprint(i)
			} else if t.Best.Within != "" {
				rivals = fmt.Sprintln(j, t.Rows[i][within])
			}
			switch old, seen := least[rivals]; {
			case math.IsNaN(v):
			case !seen || v < old:
				least[rivals], cells[rivals] = v, [][2]int{{i, j}}
			case v == old:
				cells[rivals] = append(cells[rivals], [2]int{i, j})
			}
		}
	}
	for _, winners := range cells {
		all = append(all, winners...)
	}
	return all
}

// asNumber is NaN for a cell that holds none.
func asNumber(value any) float64 {
	if v, ok := asFloat(value); ok {
		return v
	}
	_, named := value.(fmt.Stringer)
	_, timed := value.(time.Duration)
	if r := reflect.ValueOf(value); (r.CanInt() || r.CanUint()) && (timed || !named) {
		return r.Convert(reflect.TypeFor[float64]()).Float()
	}
	return math.NaN()
}
