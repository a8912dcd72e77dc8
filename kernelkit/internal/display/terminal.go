package display

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

// The terminal's last line shows the newest status; older ones wait beneath it.
var terminal struct {
	sync.Mutex
	statuses []status
}

type status struct{ id, text string }

const clearLine = "\r\x1b[K"

// Interactive reports whether standard error is a terminal that can redraw a line.
func Interactive() bool { return term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" }

// SetStatus sets id's status line on the terminal; an empty text removes it.
func SetStatus(id, text string) {
	terminal.Lock()
	defer terminal.Unlock()
	i := slices.IndexFunc(terminal.statuses, func(s status) bool { return s.id == id })
	if i < 0 {
		i, terminal.statuses = len(terminal.statuses), append(terminal.statuses, status{id: id})
	}
	terminal.statuses[i].text = text
	if text == "" {
		terminal.statuses = slices.Delete(terminal.statuses, i, i+1)
	}
	fmt.Fprint(os.Stderr, clearLine+statusLine())
}

func statusLine() string {
	if len(terminal.statuses) == 0 {
		return ""
	}
	line := []rune(OneLine(terminal.statuses[len(terminal.statuses)-1].text))
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 && len(line) >= width {
		line = line[:width-1] // a wrapped line could not be redrawn
	}
	return string(line)
}

// Println prints a line above the status line, if there is one.
func Println(w io.Writer, text string) {
	terminal.Lock()
	defer terminal.Unlock()
	if len(terminal.statuses) > 0 {
		fmt.Fprint(os.Stderr, clearLine)
		defer fmt.Fprint(os.Stderr, statusLine()) //nolint:errcheck // nowhere left to report it
	}
	_, _ = fmt.Fprintln(w, text)
}

// OneLine replaces line breaks and other control characters by spaces.
func OneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
