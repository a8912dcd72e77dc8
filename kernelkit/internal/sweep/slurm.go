package sweep

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Slurm is what each job asks for.
type Slurm struct {
	// Partition is that of every job, unless DataPartition names another for making data, which takes no GPU.
	Partition, DataPartition string
	// GPUs is "1", or with a type "a100:1". The number must be that of the sweep's devices.
	GPUs string
	// Time limits each job. One that nears it saves, and goes back into the queue.
	Time time.Duration
	// Memory is such as "32G".
	Memory string
	// Options go to sbatch as they are, in the long form: "--account=NAME".
	Options []string
}

const (
	slurmThreads = 4
	// warningTime is how long before its limit a job is told to save. Slurm may tell it a minute earlier still.
	warningTime = 2 * time.Minute
)

// reserved are the options of sbatch that a sweep depends on.
var reserved = []string{"array", "job-name", "dependency", "output", "error", "open-mode", "signal", "wrap", "wait", "clusters", "no-requeue", "test-only", "quiet"}

// check admits to the scripts' #SBATCH lines only text that means nothing else there.
func (c Slurm) check(devices int) error {
	for _, field := range []struct{ name, value, pattern, example string }{
		{"partition", c.Partition, `[\w.+,-]+`, "gpu, or gpu,scavenge"},
		{"data partition", c.DataPartition, `[\w.+,-]+`, "cpu"},
		{"request for GPUs", c.GPUs, fmt.Sprint(`([\w.+-]+:)?`, devices),
			fmt.Sprintf("%d, or a100:%[1]d, since a run uses one GPU for each of its devices, which --devices or Sweep.Devices sets", devices)},
		{"memory", c.Memory, `\d+([KMGTkmgt][Bb]?)?`, "32G"},
	} {
		if field.value != "" && !regexp.MustCompile(`^(`+field.pattern+`)$`).MatchString(field.value) {
			return fmt.Errorf("the %s is %q: it must be like %s", field.name, field.value, field.example)
		}
	}
	if c.Time != 0 && c.Time < time.Minute {
		return fmt.Errorf("the time limit is %v: it must be a minute or more", c.Time)
	}
	for _, option := range c.Options {
		name, _, _ := strings.Cut(option, "=")
		name, long := strings.CutPrefix(name, "--")
		if !long || name == "" {
			return fmt.Errorf("the sbatch option is %q: write it in the long form, such as --account=NAME", option)
		}
		if slices.Contains(reserved, name) {
			return fmt.Errorf("the sbatch option --%s cannot be given: the sweep depends on its own", name)
		}
	}
	return nil
}

// Script is one job array as it is given to Slurm.
type Script struct {
	// Name is that of the array, such as run-1.
	Name string `json:"name"`
	// Arguments are sbatch's. In a dry run, an array that is yet to be submitted is named where its job id would be.
	Arguments []string `json:"arguments"`
	// Text is the batch script.
	Text string `json:"text"`
}

// String is the command that submits the script, and then the script.
func (s Script) String() string {
	return fmt.Sprintf("$ sbatch %s %s.sh\n%s", quoted(s.Arguments...), s.Name, s.Text)
}

func (b *batch) jobName(a *array) string { return "oplab-" + a.Name + "-" + b.name() }

// script describes an array. Ids has the job ids of the arrays that were submitted before it.
func (s *Sweep) script(b *batch, a *array, ids map[string]string) Script {
	threads := cmp.Or(s.chosenThreads(), slurmThreads)
	lines := []string{"#!/bin/sh"}
	directives := s.directives(b, a, threads)
	for _, option := range directives {
		lines = append(lines, "#SBATCH "+option)
	}
	if dir, err := os.Getwd(); err == nil && a.runsUsersCode() {
		lines = append(lines, "cd "+quoted(dir))
	}
	for _, variable := range b.environment(threads, s.devices()) {
		name, value, _ := strings.Cut(variable, "=")
		lines = append(lines, "export "+name+"="+quoted(value))
	}
	place := filepath.Join(b.dir, a.Name+".")
	lines = append(lines, "export "+jobVariable+"="+quoted(place)+`"$SLURM_ARRAY_TASK_ID"`,
		"exec "+quoted(append([]string{filepath.Join(b.dir, programFile)}, a.arguments()...)...))

	// Paths and the user's options are arguments, since #SBATCH lines cannot hold every
	// text. The directives are too, since a site's SBATCH_ variables outrank those lines.
	arguments := append(directives, "--parsable", "--output="+strings.ReplaceAll(place, "%", "%%")+"%a"+logSuffix)
	if len(a.after) > 0 {
		// With afterok, one failure would hold the whole array for ever. Each job checks its own needs instead.
		dependency := "--dependency=afterany"
		for _, job := range a.after {
			dependency += ":" + cmp.Or(ids[job], job)
		}
		arguments = append(arguments, dependency)
	}
	return Script{a.Name, append(arguments, s.Slurm.Options...), strings.Join(lines, "\n") + "\n"}
}

func (s *Sweep) directives(b *batch, a *array, threads int) []string {
	c, tasks, warning := *s.Slurm, fmt.Sprint("0-", len(a.Tasks)-1), warningTime
	if a.Tasks[0].Stage == Data {
		c.Partition, c.GPUs = cmp.Or(c.DataPartition, c.Partition), ""
	}
	if s.Jobs > 0 {
		tasks += fmt.Sprint("%", s.Jobs)
	}
	options := []string{"--job-name=" + b.jobName(a), "--array=" + tasks, fmt.Sprint("--cpus-per-task=", threads)}
	for _, option := range [][2]string{{"--partition=", c.Partition}, {"--gres=gpu:", c.GPUs}, {"--mem=", c.Memory}} {
		if option[1] != "" {
			options = append(options, option[0]+option[1])
		}
	}
	if minutes := int((c.Time + time.Minute - 1) / time.Minute); minutes > 0 {
		options, warning = append(options, fmt.Sprintf("--time=%d:%02d:00", minutes/60, minutes%60)), min(warning, c.Time/4)
	}
	return append(options, fmt.Sprintf("--signal=B:USR1@%.0f", warning.Seconds()), "--requeue", "--open-mode=append")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quoted joins words so that a shell reads each back as it is.
func quoted(words ...string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
