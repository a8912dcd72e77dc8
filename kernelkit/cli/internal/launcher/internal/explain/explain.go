// Package explain turns what the compiler or a crash says about a cell's generated
// program into the cell's own lines, with a hint for the slips of a newcomer to Go.
package explain

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// report is what the patched GoNB sends to its error filter.
type report struct {
	Output  string
	Program string
	Origins []origin // of each line of Program
	Cells   map[int][]string
	Cell    int // the one that is running

	packageFolder func(importPath string) string
}

// origin is a line, counted from 0, of the cell with an execution count. Generated lines have -1.
type origin struct{ ID, Line int }

// Filter reads a report and writes its explanation. It writes nothing if it has nothing to add.
func Filter(in io.Reader, out io.Writer, packageFolder func(importPath string) string) error {
	r := report{packageFolder: packageFolder}
	if err := json.NewDecoder(in).Decode(&r); err != nil {
		return err
	}
	explain := r.compilerMessages
	if crashStart.MatchString(r.Output) {
		explain = r.crash
	}
	_, err := io.WriteString(out, explain())
	return err
}

// message is one complaint of the compiler.
type message struct {
	place
	text, details string
}

var (
	messageLine = regexp.MustCompile(`^(?:.*/)?main(?:_test)?\.go:(\d+)(?::(\d+))?: (?:syntax error: )?(.*?)(?: \(and \d+ more errors\))?$`)
	position    = regexp.MustCompile(`(?:/[^\s:]*/|\./)main(?:_test)?\.go:(\d+)(?::\d+)?`)
	// An undefined name leaves the compiler without types, and these are what it then says of the code around.
	consequence = regexp.MustCompile(`cannot infer|not enough arguments|assignment mismatch|multiple-value`)
)

const (
	warningPrefix = "warning: "
	mostMessages  = 5
)

func (r report) compilerMessages() string {
	var messages []message
	var others string
	for line := range strings.SplitSeq(strings.TrimRight(r.Output, "\n"), "\n") {
		switch match := messageLine.FindStringSubmatch(line); {
		case match != nil:
			messages = append(messages, message{place: r.locate(number(match[1]), number(match[2])), text: r.renumber(match[3])})
		case strings.HasPrefix(line, "\t") && len(messages) > 0:
			messages[len(messages)-1].details += "\n  " + r.renumber(strings.TrimSpace(line))
		case !strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "exit status"):
			others += line + "\n"
		}
	}
	if len(messages) == 0 {
		return ""
	}
	all := slices.Clone(messages)
	messages = slices.DeleteFunc(messages, func(m message) bool { return r.needless(m, all) })
	// The program has its declarations sorted by name.
	slices.SortStableFunc(messages, func(a, b message) int { return a.compare(b.place) })
	var parts, hints []string
	for _, m := range messages[:min(len(messages), mostMessages)] {
		text, advice, isWarning := m.text, "", strings.HasPrefix(m.text, warningPrefix)
		if isWarning {
			text, advice, _ = strings.Cut(text, "; ")
		} else {
			advice = r.hint(m)
		}
		part := styled(bold, m.name()+": ") + text + m.details + "\n" + m.quote()
		if advice != "" && !slices.Contains(hints, advice) {
			part, hints = part+hintLine(advice), append(hints, advice)
		}
		parts = append(parts, part)
	}
	if more := len(messages) - mostMessages; more > 0 {
		parts = append(parts, fmt.Sprintf("… and %d more.\n", more))
	}
	return others + strings.Join(parts, "\n")
}

// needless reports whether m only follows from another message, or warns of an earlier cell once more.
func (r report) needless(m message, all []message) bool {
	if strings.HasPrefix(m.text, warningPrefix) {
		return m.ID != r.Cell
	}
	unused, isUnused := strings.CutPrefix(m.text, "declared and not used: ")
	return m.text == "too many errors" || slices.ContainsFunc(all, func(cause message) bool {
		if cause == m || strings.HasPrefix(cause.text, "declared and not used") {
			return false
		}
		undefined := strings.Contains(cause.text, "undefined") || strings.Contains(cause.text, "not exported")
		return undefined && cause.ID == m.ID && consequence.MatchString(m.text) && cause.Line >= m.Line && cause.Line < m.Line+statementLines(r.Cells[m.ID], m.Line) ||
			isUnused && cause.origin != m.origin && slices.Contains(words.FindAllString(cause.source, -1), unused) ||
			strings.HasSuffix(m.text, "imported and not used")
	})
}

// statementLines counts the lines from first until the brackets that it opens are closed.
func statementLines(lines []string, first int) (count int) {
	for depth := 0; first >= 0 && first+count < len(lines) && (count == 0 || depth > 0); count++ {
		depth += strings.Count(lines[first+count], "(") - strings.Count(lines[first+count], ")")
	}
	return count
}

// renumber replaces places in the generated program by those in cells.
func (r report) renumber(text string) string {
	return position.ReplaceAllStringFunc(text, func(found string) string {
		return strings.ToLower(r.locate(number(position.FindStringSubmatch(found)[1]), 0).name())
	})
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
