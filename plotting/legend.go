package plotting

import "slices"

// legend lists the labelled series in rows above the panels, where it covers nothing.
type legend []*Series

const (
	swatchWidth = 20
	legendSize  = 8.5
	entryGap    = 12
)

// colorSeries gives each series that has none a colour: the same for the same
// label in every panel, and otherwise the first that is free. It returns the legend.
func colorSeries(cells []*panel) legend {
	var entries legend
	for _, cell := range cells {
		if cell == nil {
			continue
		}
		for _, s := range cell.series {
			sameLabel := func(e *Series) bool { return e.Label == s.Label }
			if i := slices.IndexFunc(entries, sameLabel); s.Color == "" && i >= 0 {
				s.Color = entries[i].Color
			}
			if s.Color == "" {
				s.Color = leastUsedColor(slices.Concat(cell.series, entries))
			}
			sameEntry := func(e *Series) bool { return sameLabel(e) && e.Color == s.Color }
			if s.Label != "" && !slices.ContainsFunc(entries, sameEntry) {
				entries = append(entries, s)
			}
		}
	}
	return entries
}

func leastUsedColor(series []*Series) Color {
	uses, seen := map[Color]int{}, map[*Series]bool{}
	for _, s := range series {
		if !seen[s] {
			uses[s.Color]++
		}
		seen[s] = true
	}
	best := Palette(0)
	for i := range 8 {
		if uses[Palette(i)] < uses[best] {
			best = Palette(i)
		}
	}
	return best
}

type legendRow struct {
	entries       []*Series
	labels        []string
	width, height float64
}

// rows breaks the legend into as few rows as fit the width, of about equal length.
func (l legend) rows(f *typeface, width float64) []legendRow {
	fill := func(most int) (rows []legendRow) {
		for _, s := range l {
			label := f.wrap(s.Label, legendSize, width-swatchWidth-3*legendSize)
			w := swatchWidth + 4 + f.textWidth(label, legendSize)
			if n := len(rows); n == 0 || rows[n-1].width+entryGap+w > width || len(rows[n-1].entries) == most {
				rows = append(rows, legendRow{width: -entryGap})
			}
			row := &rows[len(rows)-1]
			row.entries, row.labels = append(row.entries, s), append(row.labels, label)
			row.width, row.height = row.width+entryGap+w, max(row.height, textHeight(label, legendSize)+2)
		}
		return rows
	}
	rows := fill(len(l))
	if len(rows) > 1 {
		if even := fill((len(l) + len(rows) - 1) / len(rows)); len(even) == len(rows) {
			return even
		}
	}
	return rows
}

func (l legend) height(f *typeface, width float64) float64 {
	if len(l) == 0 {
		return 0
	}
	height := 7.0
	for _, row := range l.rows(f, width) {
		height += row.height
	}
	return height
}

// draw returns the height at which the panels may start.
func (l legend) draw(c *canvas, top, width float64, center func(width float64) float64) float64 {
	y, f := top, c.face
	for _, row := range l.rows(f, width) {
		x, middle := center(row.width)-row.width/2, y-row.height/2
		for i, s := range row.entries {
			s.drawSwatch(c, box{x, middle - 4, x + swatchWidth, middle + 4})
			x += swatchWidth + 4
			c.text(row.labels[i], point{x, middle}, lettering{size: legendSize, color: textInk, alignY: 0.5})
			x += f.textWidth(row.labels[i], legendSize) + entryGap
		}
		y -= row.height
	}
	return top - l.height(f, width)
}
