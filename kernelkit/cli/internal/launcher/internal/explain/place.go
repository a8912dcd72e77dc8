package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// place is a spot in a cell.
type place struct {
	origin
	source string // the cell's line, or "" if the spot is in generated code
	column int    // in bytes from 0, or -1 for the whole line
}

// locate finds a line and column of the program, counted from 1, in the cell that it came from. Column 0 is the whole line.
func (r report) locate(line, column int) place {
	if line < 1 {
		return place{origin: origin{r.Cell, -1}}
	}
	if line > len(r.Origins) || r.Origins[line-1].Line < 0 {
		// The brace that GoNB adds to end the program is blamed for one that the cell lacks.
		p := r.locate(min(line-1, len(r.Origins)), 0)
		if p.source != "" {
			p.column = len(p.source)
		}
		return p
	}
	p := place{origin: r.Origins[line-1], column: -1}
	program, lines := strings.Split(r.Program, "\n"), r.Cells[p.ID]
	if p.Line >= len(lines) {
		return p
	}
	if p.source = lines[p.Line]; strings.TrimSpace(p.source) == "" {
		return r.locate(line-1, 0)
	}
	if column < 1 || line > len(program) || column-1 > len(program[line-1]) {
		return p
	}
	// GoNB writes the start of a declaration anew, so go by what follows the spot.
	rest := program[line-1][column-1:]
	if p.column = strings.LastIndex(p.source, rest); p.column < 0 {
		p.column = strings.Index(p.source, lexeme.FindString(rest))
	}
	return p
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.ID, q.ID), cmp.Compare(p.Line, q.Line))
}

func (p place) name() string {
	if p.Line < 0 {
		return fmt.Sprintf("Cell [%d]", p.ID)
	}
	return fmt.Sprintf("Cell [%d], line %d", p.ID, p.Line+1)
}

var (
	words  = regexp.MustCompile(`[\pL\d_]+`)
	lexeme = regexp.MustCompile(`^(?:[\pL\d_]+|\*\*|.)`)
)

// quote shows the line, with the spot marked below it.
func (p place) quote() string {
	line := strings.TrimLeft(p.source, " \t")
	if line == "" {
		return ""
	}
	before, marked := "", strings.TrimSpace(line)
	if column := p.column - (len(p.source) - len(line)); column >= 0 {
		before, marked = line[:column], lexeme.FindString(line[column:])
	}
	gutter := fmt.Sprintf("%4d | ", p.Line+1)
	indent := strings.Repeat(" ", len(gutter)-2) + "| " + strings.Repeat(" ", utf8.RuneCountInString(before))
	return gutter + strings.ReplaceAll(line, "\t", " ") + "\n" + indent + styled(red, strings.Repeat("^", max(1, utf8.RuneCountInString(marked)))) + "\n"
}

const (
	bold = "1"
	red  = "1;31"
	blue = "1;34"
)

func styled(style, text string) string { return "\x1b[" + style + "m" + text + "\x1b[0m" }

func hintLine(advice string) string { return styled(blue, "Hint: ") + advice + "\n" }
