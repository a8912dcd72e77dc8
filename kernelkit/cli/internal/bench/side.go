package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// reply is a line from a side: one after its warm-up, then one for each turn.
// A turn is asked for by a line that holds its length in seconds, and 0 asks for one try.
type reply struct {
	Seconds    float64 `json:"seconds"`     // of the quickest run
	CPUSeconds float64 `json:"cpu_seconds"` // user and system, mean over the runs
	outcome            // in the first line
}

// place is where a side computes.
type place struct {
	Device string `json:"device"` // "cpu" or "cuda"
	Card   string `json:"card"`
}

// outcome is what a side's work achieved. Only a whole training has all of it.
type outcome struct {
	Accuracy   *float64 `json:"accuracy"` // the relative error, if the row has one
	Finer      *float64 `json:"finer"`    // the same on a grid finer than the training one
	Parameters int      `json:"parameters"`
	Steps      int      `json:"steps"` // of a solver that chose them to reach the row's error

	StepSeconds float64 `json:"step_seconds,omitempty"` // the part of a training that its steps took
	Weights     string  `json:"weights,omitempty"`      // a hash of the trained weights
	place
}

// side is the process of one contestant.
type side struct {
	name    string
	command []string

	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	stderr   bytes.Buffer

	best      reply
	peakBytes int64
	diskBytes int64 // read from storage and not from the page cache; Linux only
	failure   error // once set, the side does nothing more
}

// start launches the process and waits, while patience lasts, until it has built and warmed up its work.
func (s *side) start(ctx, patience context.Context, variables []string) {
	late := fmt.Errorf("%s failed: it did not warm up in the time that this row has", s.name)
	if patience.Err() != nil {
		s.failure = late
		return
	}
	process := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	process.Env = variables
	process.Stderr = &s.stderr
	process.WaitDelay = time.Second // a compiler that it started may keep the pipes open
	var stdout io.ReadCloser
	var err error
	if s.requests, err = process.StdinPipe(); err == nil {
		stdout, err = process.StdoutPipe()
	}
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		s.fail(err)
		return
	}
	s.process, s.replies = process, json.NewDecoder(stdout)
	spare := context.AfterFunc(patience, func() {
		_ = process.Process.Kill()
		_ = stdout.Close() // its compilers may hold the other end
	})
	if err = s.replies.Decode(&s.best); !spare() {
		s.stop()
		s.failure = late
		return
	}
	if err != nil {
		s.fail(err)
		return
	}
	if s.best.Seconds == 0 { // That was a warm-up. On Linux, forget the memory that compiling took.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", process.Process.Pid), []byte("5"), 0)
	}
}

// try has the side do its work so many times on end. It gives the quickest time, and the mean CPU time.
func (s *side) try(tries int) reply {
	if s.failure != nil {
		return reply{}
	}
	all := reply{Seconds: math.Inf(1)}
	_, err := io.WriteString(s.requests, strings.Repeat("0\n", tries))
	for i := 0; i < tries && err == nil; i++ {
		var one reply
		err = s.replies.Decode(&one)
		all.Seconds, all.CPUSeconds = min(all.Seconds, one.Seconds), all.CPUSeconds+one.CPUSeconds/float64(tries)
	}
	if err != nil {
		s.fail(err)
	}
	return all
}

// takeTurn keeps the best times so far.
func (s *side) takeTurn(tries int) {
	turn := s.try(tries)
	if s.failure != nil {
		return
	}
	if s.best.Seconds == 0 {
		s.best.Seconds, s.best.CPUSeconds = turn.Seconds, turn.CPUSeconds
	}
	s.best.Seconds = min(s.best.Seconds, turn.Seconds)
	s.best.CPUSeconds = min(s.best.CPUSeconds, turn.CPUSeconds)
}

// fail ends the process, and keeps the last lines that it printed as the reason.
func (s *side) fail(err error) {
	process := s.process
	s.stop()
	reason := err.Error()
	if process != nil {
		reason = process.ProcessState.String()
	}
	if text := strings.TrimSpace(s.stderr.String()); text != "" {
		lines := strings.Split(text, "\n")
		reason += ":\n" + strings.Join(lines[max(0, len(lines)-8):], "\n")
	}
	s.failure = fmt.Errorf("%s failed: %s", s.name, reason)
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// stop ends the process, if there is one, and notes its peak resident memory.
func (s *side) stop() {
	process := s.process
	if process == nil {
		return
	}
	s.process = nil
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid))
	_ = s.requests.Close()
	impatience := time.AfterFunc(10*time.Second, func() { _ = process.Process.Kill() })
	_ = process.Wait()
	impatience.Stop()

	usage, used := process.ProcessState.SysUsage().(*syscall.Rusage)
	if used && runtime.GOOS == "linux" {
		s.diskBytes = usage.Inblock * 512
	}
	if match := highWaterMark.FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
		s.peakBytes = kilobytes << 10
	} else if used && runtime.GOOS == "darwin" {
		s.peakBytes = usage.Maxrss
	}
}
