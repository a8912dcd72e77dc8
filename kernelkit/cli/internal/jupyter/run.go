package jupyter

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
)

//go:embed execute.py
var executeScript string

// Job is one notebook to execute.
type Job struct {
	Notebook string  `json:"notebook"`
	Output   string  `json:"output"`
	Seconds  float64 `json:"seconds"`
}

// CheckNotebook refuses a file that is not a notebook.
func CheckNotebook(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var header struct{ Nbformat int }
	if err := json.Unmarshal(data, &header); err != nil || header.Nbformat != 4 {
		return fmt.Errorf("%s is not a Jupyter notebook of format 4", file)
	}
	return nil
}

// Plan checks notebooks before any slow work, and gives each its output: itself, or its name in outDir.
func Plan(notebooks []string, outDir string) ([]Job, error) {
	var jobs []Job
	for _, notebook := range notebooks {
		if err := CheckNotebook(notebook); err != nil {
			return nil, err
		}
		job := Job{Notebook: notebook, Output: notebook}
		if outDir != "" {
			job.Output = filepath.Join(outDir, filepath.Base(notebook))
		}
		if i := slices.IndexFunc(jobs, func(other Job) bool { return other.Output == job.Output }); i >= 0 {
			return nil, fmt.Errorf("%s and %s would both be saved as %s: run them one at a time", jobs[i].Notebook, notebook, job.Output)
		}
		jobs = append(jobs, job)
	}
	if outDir != "" {
		return jobs, os.MkdirAll(outDir, 0o755)
	}
	return jobs, nil
}

// Presets are the values of OPLAB_PRESET.
var Presets = []string{"smoke", "quick", "long", "paper"}

// CheckPreset accepts one of Presets, or none.
func CheckPreset(preset string) error {
	if preset != "" && !slices.Contains(Presets, preset) {
		return fmt.Errorf("unknown preset %q: use one of %s", preset, strings.Join(Presets, ", "))
	}
	return nil
}

// Run executes the notebook in its own folder, with no time limit. If a cell
// or a check fails, its error goes to progress, and a notebook run in place is left as it was.
func (j *Job) Run(ctx context.Context, in *setup.Installation, preset string, progress io.Writer) error {
	start := time.Now()
	cmd := command(ctx, in, progress, "-c", executeScript, setup.KernelName, setup.KernelTitle, j.Notebook, j.Output)
	if preset != "" {
		cmd.Env = append(cmd.Env, "OPLAB_PRESET="+preset)
	}
	defer putOnPath(cmd)()
	err := cmd.Run()
	j.Seconds = time.Since(start).Seconds()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%s failed", j.Notebook)
	}
	return nil
}
