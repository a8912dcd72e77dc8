//go:build ignore

package goexec

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
)

// ErrorFilterEnv names a program that rewrites what the compiler or a crash has
// printed. It reads a filterRequest as JSON, and prints the text to show.
const ErrorFilterEnv = "GONB_ERROR_FILTER"

type filterRequest struct {
	Output  string
	Program string           // the text of main.go
	Origins []CellIdAndLine  // of each of its lines
	Cells   map[int][]string // the lines of every cell that has run
	Cell    int              // the one that is running
}

// cellHistory is what an error filter needs to quote cells.
type cellHistory struct {
	cells   map[int][]string
	current int
}

func (h *cellHistory) add(id int, lines []string) {
	if h.cells == nil {
		h.cells = map[int][]string{}
	}
	h.cells[id], h.current = lines, id
}

// filterOutput returns "" if there is no filter, or if it fails or has nothing to say.
func (s *State) filterOutput(output string, origins []CellIdAndLine) string {
	filter := os.Getenv(ErrorFilterEnv)
	if filter == "" || output == "" {
		return ""
	}
	program, _ := s.readMainGo()
	request, _ := json.Marshal(filterRequest{output, program, origins, s.history.cells, s.history.current})
	cmd := exec.Command(filter)
	cmd.Dir, cmd.Stdin = s.TempDir, bytes.NewReader(request)
	text, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(text)
}

var ansiStyle = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// filterError wraps err in an error whose traceback is the filtered output, or returns nil.
func (s *State) filterError(output string, origins []CellIdAndLine, err error) error {
	text := strings.TrimRight(s.filterOutput(output, origins), "\n")
	if text == "" {
		return nil
	}
	filtered := &GonbError{errMsg: ansiStyle.ReplaceAllString(text, ""), err: err}
	for _, line := range strings.Split(text, "\n") {
		filtered.Lines = append(filtered.Lines, errorLine{Message: line})
	}
	return filtered
}

var crashStart = regexp.MustCompile(`(?m)(^panic: |^fatal error: |^runtime: goroutine stack exceeds)`)

// crashCatcher passes a program's stderr on, but holds back the report of a crash for the filter.
type crashCatcher struct {
	mu   sync.Mutex
	to   io.Writer
	held []byte
}

func (c *crashCatcher) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	pass := 0
	if c.held == nil {
		pass = len(p)
		if at := crashStart.FindIndex(p); at != nil {
			pass = at[0]
			time.AfterFunc(5*time.Second, c.release) // A program that lives on has only printed such a line.
		}
	}
	c.held = append(c.held, p[pass:]...)
	if pass == 0 {
		return len(p), nil
	}
	_, err := c.to.Write(p[:pass])
	return len(p), err
}

func (c *crashCatcher) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		_, _ = c.to.Write(c.held)
	}
	c.held = nil
}

// explainCrash returns the error of a program that has ended with err.
func (s *State) explainCrash(c *crashCatcher, origins []CellIdAndLine, err error) error {
	defer c.release()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		if filtered := s.filterError(string(c.held), origins, err); filtered != nil {
			c.held = nil
			return filtered
		}
	}
	return err
}
