package sweep

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

// jobVariable holds the place of the task that a process was started for.
const jobVariable = "OPLAB_SWEEP_JOB"

// job is this process's task.
type job struct {
	parcel
	place string
	slurm bool
	lab   Lab
}

// current is set while a job runs its program in search of its task.
var current *job

// Enter turns a process that was started as a job to its task, now or as soon as
// its parts allow, and then exits. In any other process it does nothing. Call it from init.
func Enter(lab Lab) {
	place := os.Getenv(jobVariable)
	if place == "" {
		return
	}
	_ = os.Unsetenv(jobVariable) // the job's own children are not jobs
	_ = os.Remove(place + failureSuffix)
	j := &job{place: place, lab: lab}
	b, err := readBatch(filepath.Dir(place))
	b.each(func(a *array, index int) {
		if b.place(a, index) == place {
			j.parcel, j.slurm = a.Tasks[index], b.Slurm
		}
	})
	if err == nil && j.ID == "" {
		err = fmt.Errorf("%s is %q, which names no task", jobVariable, place)
	}
	if err != nil {
		j.exit(err)
	}
	switch current = j; j.Entrance {
	case AtStart:
		j.unpackAndDo()
	case AtFlags:
		// If the cell has its own main, which parses no flags, the job goes on to Serve.
		flag.BoolFunc("oplab-job", "do a task of a sweep", func(string) error { j.unpackAndDo(); return nil })
		os.Args = append(os.Args, "-oplab-job")
	}
}

// Serve reports whether this process is a job, which must start no others.
// If its task is one of the sweep's, it does that and exits.
func (s *Sweep) Serve() bool {
	for _, task := range s.Tasks {
		if current != nil && task.ID == current.ID {
			current.exit(current.do(task))
		}
	}
	return current != nil
}

func (j *job) unpackAndDo() {
	task := j.Task
	var err error
	if task.Work, err = j.lab.Unpack(j.Packed); err != nil {
		j.exit(err)
	}
	// During init the main goroutine is tied to its thread, which makes each switch slow.
	result := make(chan error)
	go func() { result <- j.do(task) }()
	j.exit(<-result)
}

func (j *job) exit(err error) {
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "oplab:", err)
	if !errors.Is(err, context.Canceled) {
		noteFailure(j.place, err.Error())
	}
	os.Exit(1)
}

func noteFailure(place, cause string) {
	_ = os.WriteFile(place+failureSuffix, []byte(cause), 0o666) // failing that, the log tells
}

func (j *job) do(task Task) error {
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTERM, os.Interrupt, timeSignal)
	if !j.slurm {
		go func() { // the pipe closes when the sweep's process ends, however it does
			_, _ = io.Copy(io.Discard, os.Stdin)
			stops <- syscall.SIGTERM
		}()
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var stop os.Signal
	go func() { stop = <-stops; cancel() }()

	s := store.Store{Dir: filepath.Dir(filepath.Dir(filepath.Dir(j.place)))}
	host, _ := os.Hostname()
	fmt.Fprintf(os.Stderr, "%s %s (%s) on %s\n", task.Stage, task.ID, task.Label, host)
	before, err := j.lab.Look(s, task)
	if err != nil || before.Done {
		return err
	}
	for _, need := range task.Needs {
		if entry, err := s.GetFresh(need); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		} else if !entry.Finished() {
			return fmt.Errorf("it needs %s %s, which was not made", need.Kind, need.ID)
		}
	}
	err = j.lab.Do(ctx, s, task)
	if !j.slurm || ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	fmt.Fprintln(os.Stderr, err)
	after, _ := j.lab.Look(s, task)
	return carryOn(stop, after.Detail != before.Detail)
}

// timeSignal is what the scripts ask Slurm to send before the time limit.
const timeSignal = syscall.SIGUSR1

// carryOn puts a job that has saved back in the queue, unless Slurm has dealt with it already.
func carryOn(stop os.Signal, advanced bool) error {
	// SLURM_JOB_ID would stand for the whole array in its last task.
	id := os.Getenv("SLURM_ARRAY_JOB_ID") + "_" + os.Getenv("SLURM_ARRAY_TASK_ID")
	if stop == timeSignal && !advanced {
		return errors.New("it reached its time limit with nothing new to save: raise the limit")
	}
	if stop != timeSignal {
		// A job that still counts as running was only warned, as in the grace time of a pre-emption.
		if state, _ := slurmCommand("squeue", "--noheader", "--jobs="+id, "--format=%T"); strings.TrimSpace(state) != "RUNNING" {
			return errors.New("Slurm stopped it, and its work is saved; unless Slurm starts it again, repeat the sweep")
		}
	}
	if _, err := slurmCommand("scontrol", "requeue", id); err != nil {
		return fmt.Errorf("it was stopped and saved, but could not be requeued, so repeat the sweep: %w", err)
	}
	return nil
}

// causeOfFailure is what an ended job said of its failure, or else the telling part of its log.
func causeOfFailure(place string) (cause string, known bool) {
	if text, err := os.ReadFile(place + failureSuffix); err == nil {
		return string(text), true
	}
	text, err := os.ReadFile(place + logSuffix)
	if err != nil {
		return "it left the queue without a log: it was cancelled, or its node cannot write to the store", false
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range lines {
		if strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:") {
			return line, false
		}
	}
	return "it ended with no result, after: " + strings.Join(lines[max(len(lines)-2, 0):], "; "), false
}
