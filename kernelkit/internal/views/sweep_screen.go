package views

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

const cellRows = 20

// SweepScreen is a table that is redrawn in a cell or a terminal. A log gets a line for each change.
type SweepScreen struct {
	live   kernelkit.Live
	drawn  bool
	lines  int
	logged map[sweep.TaskStatus]bool
}

func (s *SweepScreen) Update(status sweep.Status) {
	switch s.drawn = true; {
	case kernelkit.InNotebook():
		_ = s.live.Update(func() any { return statusTable(status, cellRows) }) // the table is well formed
	case display.Interactive():
		s.redraw(status)
	default:
		s.log(status)
	}
}

// Finish leaves a cell its last table, if there was anything to do or to tell. A command prints its own.
func (s *SweepScreen) Finish(status sweep.Status) error {
	if !kernelkit.InNotebook() || status.Count(sweep.Done) == len(status.Tasks) && !s.drawn {
		return nil
	}
	return s.live.Finish(func() any { return statusTable(status, max(cellRows, status.Count(sweep.Failed))) })
}

func (s *SweepScreen) redraw(status sweep.Status) {
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width, height = 80, 24
	}
	const frame = 5 // title, headings, rule, note and cursor
	lines := strings.Split(statusTable(status, max(height-frame, 1)).String(), "\n")
	for i, line := range lines {
		runes := []rune(line)
		lines[i] = string(runes[:min(len(runes), width-1)]) // a wrapped line could not be erased
	}
	s.Erase()
	fmt.Fprintln(os.Stderr, strings.Join(lines, "\n"))
	s.lines = len(lines)
}

func (s *SweepScreen) Erase() {
	if s.lines > 0 {
		fmt.Fprintf(os.Stderr, "\r\x1b[%dA\x1b[J", s.lines)
	}
	s.lines = 0
}

func (s *SweepScreen) log(status sweep.Status) {
	now := map[sweep.TaskStatus]bool{}
	for _, row := range statusRows(status) {
		key := sweep.TaskStatus{Stage: row.Stage, Label: row.Label, State: row.State}
		if now[key] = true; s.logged != nil && !s.logged[key] && (row.Stage != sweep.Data || row.State != sweep.Queued) {
			line := fmt.Sprintf("[%d/%d] %s %s: %s", status.Count(sweep.Done), len(status.Tasks), row.Stage, row.Label, row.State)
			fmt.Fprintln(os.Stderr, display.OneLine(strings.TrimSuffix(line+", "+row.Detail, ", ")))
		}
	}
	if s.logged == nil {
		fmt.Fprintln(os.Stderr, statusSummary(status))
	}
	s.logged = now
}
