package tests

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// kernel is a running kernel, reached through testdata/client.py.
type kernel struct {
	requests *json.Encoder
	answers  *json.Decoder
}

type cellResult struct {
	Status string // ok, error or aborted
	Text   string // what it printed, and its error
	Data   []map[string]any
}

type answer struct {
	Cells        []cellResult
	Seconds, CPU float64
	Matches      []string
	Data         map[string]string
	Everywhere   []cursorAnswer
}

// startKernel starts the kernel that jupyterPath describes, in an empty folder.
func startKernel(t testing.TB, jupyterPath string, env ...string) *kernel {
	t.Helper()
	script, err := filepath.Abs("internal/tests/testdata/client.py")
	if err != nil {
		t.Fatal(err)
	}
	cmd := command(t.TempDir(), append(env, "JUPYTER_PATH="+jupyterPath), installed(t).Python, "-I", "-X", "utf8", script)
	cmd.Stderr = t.Output()
	cmd.WaitDelay = 1e9
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			_ = cmd.Process.Signal(os.Interrupt)
		}
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	return &kernel{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

func (k *kernel) ask(t testing.TB, op, stopAt string, cells ...string) (a answer) {
	t.Helper()
	if err := k.requests.Encode(map[string]any{"op": op, "cells": cells, "stop_at": stopAt}); err != nil {
		t.Fatal(err)
	}
	if err := k.answers.Decode(&a); err != nil {
		t.Fatalf("no answer from the kernel: %v", err)
	}
	return a
}

// run executes cells that must succeed, and returns the result of the last.
func (k *kernel) run(t testing.TB, cells ...string) cellResult {
	t.Helper()
	results := k.ask(t, "execute", "", cells...).Cells
	for i, result := range results {
		if result.Status != "ok" {
			t.Fatalf("the cell\n%s\nended as %s:\n%s", cells[i], result.Status, result.Text)
		}
	}
	return results[len(results)-1]
}
