package kernelkit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/display"
)

// Must returns v, or prints err and fails the cell:
//
//	run := kernelkit.Must(lab.Train(ctx, e))
func Must[T any](v T, err error) T {
	MustDo(err)
	return v
}

// Must2 is [Must] for a function with two results and an error.
func Must2[A, B any](a A, b B, err error) (A, B) {
	MustDo(err)
	return a, b
}

const exitStopped = 130 // the shell's status for Ctrl-C

// MustDo is [Must] for a lone error. It prints the message with no stack trace
// and exits with status 1, or 130 after Stop. Deferred calls do not run.
func MustDo(err error) {
	if err == nil {
		return
	}
	message, status := errorText(err), 1
	if errors.Is(err, context.Canceled) {
		message, status = "Stopped: "+err.Error(), exitStopped
		if err.Error() == context.Canceled.Error() {
			message = "Stopped."
		}
	}
	if _, shown := err.(shownError); !shown {
		display.Println(os.Stderr, message)
	}
	os.Exit(status)
}

// shownError is an error that the cell has displayed already.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

// errorText also says where a missing file was looked for, since a cell's folder is not in sight.
func errorText(err error) string {
	text := "Error: " + err.Error()
	if missing, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(missing, fs.ErrNotExist) {
		if path, err := filepath.Abs(missing.Path); err == nil && !strings.Contains(text, path) {
			text += " (looked for " + path + ")"
		}
	}
	return text
}

// Context returns the context that Stop, Ctrl-C or the end of the kernel cancels.
// Pass it to long work, which can then save what it has.
//
// The program is ended anyway by a second Stop, or 5 seconds after the first
// (30 outside a notebook). A program that never calls Context ends at once.
func Context() context.Context { return stopContext() }

// stopRequested lets our own loops heed Stop without trapping it for a program that never asked to.
var stopRequested atomic.Bool

var stopContext = sync.OnceValue(func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	grace := 30 * time.Second
	if InNotebook() {
		grace = 5 * time.Second // GoNB's own limit after Stop; on a restart it sets none
		go watchKernel(os.Getppid(), stops)
	}
	go func() {
		<-stops
		stopRequested.Store(true)
		cancel()
		deadline := time.After(grace)
		// A double click must not cut the saving short.
		for first := time.Now(); ; {
			select {
			case <-deadline:
				os.Exit(exitStopped)
			case <-stops:
				if time.Since(first) > time.Second {
					os.Exit(exitStopped)
				}
			}
		}
	}()
	return ctx
})

// watchKernel turns the death of the kernel, which sends no signal, into a Stop.
func watchKernel(kernel int, stops chan<- os.Signal) {
	for os.Getppid() == kernel {
		time.Sleep(time.Second)
	}
	stops <- syscall.SIGTERM
}
