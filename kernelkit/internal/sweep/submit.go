package sweep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Run does what is missing, and shows its progress until that is done or has failed.
func (s *Sweep) Run(ctx context.Context) (Status, error) {
	var err error
	if s.Slurm == nil {
		err = s.runHere(ctx)
	} else if _, err = s.Submit(ctx); err == nil {
		err = s.watch(ctx, nil)
	}
	if err != nil {
		return Status{}, err
	}
	if len(s.storedBatches()) > 0 {
		if release, err := s.Store.Hold(ctx, batchesFolder); err == nil { // a read-only store stays as it is
			defer release()
			if v, err := s.survey(); err == nil {
				v.tidy(func(id string) bool { return s.done[id].Done })
			}
		}
	}
	return s.Status()
}

// begin calls start if anything is missing. No other sweep begins meanwhile, so none submits the same.
func (s *Sweep) begin(ctx context.Context, start func(survey) error) error {
	if v, err := s.survey(); err != nil || len(v.missing) == 0 {
		return err
	}
	release, err := s.Store.Hold(ctx, batchesFolder)
	if err != nil {
		return err
	}
	defer release()
	v, err := s.survey()
	if err != nil || len(v.missing) == 0 {
		return err
	}
	if err := start(v); err != nil {
		return err
	}
	v.tidy(func(id string) bool { return slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.ID == id }) })
	return nil
}

// Missing lists the tasks that are neither done nor, for a sweep on Slurm, in its queue, and the scripts for them.
func (s *Sweep) Missing() (tasks []Task, scripts []Script, err error) {
	v, err := s.survey()
	if err != nil || s.Slurm == nil {
		return v.missing, nil, err
	}
	b, err := s.newBatch(v.missing, v.jobOf)
	if err != nil {
		return nil, nil, err
	}
	for _, a := range b.Arrays {
		scripts = append(scripts, s.script(b, a, nil))
	}
	return v.missing, scripts, nil
}

// Submit queues what is missing on Slurm.
func (s *Sweep) Submit(ctx context.Context) (Status, error) {
	if s.Slurm == nil {
		return Status{}, errors.New("only a sweep on Slurm can be left to run alone: ask for Slurm, or wait for it here")
	}
	err := s.begin(ctx, func(v survey) error {
		if err := s.checkCluster(); err != nil {
			return err
		}
		b, err := s.newBatch(v.missing, v.jobOf)
		if err == nil {
			err = b.write()
		}
		if err != nil {
			return err
		}
		return s.submit(b)
	})
	if err != nil {
		return Status{}, err
	}
	return s.Status()
}

// checkCluster finds the faults that would otherwise show only after a wait in the queue.
func (s *Sweep) checkCluster() error {
	asksForGPU := s.Slurm.GPUs != "" || slices.ContainsFunc(s.Slurm.Options, func(option string) bool { return strings.Contains(option, "gpu") })
	switch _, err := exec.LookPath("sbatch"); {
	case err != nil:
		return errors.New("there is no sbatch on PATH: sweep on a cluster's login node, or without Slurm")
	case strings.ContainsAny(s.Store.Dir, "\\\n"):
		return fmt.Errorf("the store's path %q has a backslash or a line break, so Slurm cannot write logs there: set OPLAB_STORE to another", s.Store.Dir)
	case s.Slurm.GPUs != "" && !usesGPU():
		return errors.New("the jobs ask for a GPU, but the XLA plugin is for the CPU: run `oplab setup --plugin cuda` first")
	case !asksForGPU && usesGPU() && s.Slurm.Partition == "":
		return errors.New("the XLA plugin is for CUDA, but the jobs ask for no GPU: ask for 1, or run `oplab setup --plugin cpu`")
	}
	return nil
}

func (s *Sweep) submit(b *batch) error {
	ids := map[string]string{}
	for i, a := range b.Arrays {
		script, path := s.script(b, a, ids), filepath.Join(b.dir, a.Name+".sh")
		err := os.WriteFile(path, []byte(script.Text), 0o666)
		if err == nil {
			var answer string
			answer, err = slurmCommand("sbatch", append(script.Arguments, path)...)
			answer = strings.TrimSpace(answer)
			ids[a.Name], _, _ = strings.Cut(answer[strings.LastIndex(answer, "\n")+1:], ";") // a site may print a banner first
		}
		if err == nil {
			continue
		}
		// The batch stays: a controller that timed out may have taken the job even so.
		for _, rest := range b.Arrays[i:] {
			for index := range rest.Tasks {
				noteFailure(b.place(rest, index), "not submitted: "+err.Error())
			}
		}
		return fmt.Errorf("submitted %d of %d job arrays, and the sweep, repeated, submits the rest: %w", i, len(b.Arrays), err)
	}
	return nil
}

// slurmCommand is never cancelled: it is brief, and half a submission helps nobody.
func slurmCommand(name string, arguments ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, arguments...)
	// Defaults for squeue would hide jobs, and no argument of sbatch undoes these.
	cmd.Env, cmd.Stderr = inherited(kernelPrefix, "SQUEUE_", "SBATCH_WAIT=", "SBATCH_ERROR=", "SBATCH_CLUSTERS=", "SBATCH_NO_REQUEUE="), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(stderr.String()))
	}
	return string(out), err
}

// queued is a task in Slurm's queue.
type queued struct{ array, index, state, reason string }

// queue gives the batches' jobs by their places.
func queue(batches []*batch) (map[string]queued, error) {
	places, jobs := map[string]string{}, map[string]queued{}
	var names []string
	for _, b := range batches {
		for _, a := range b.Arrays {
			names, places[b.jobName(a)] = append(names, b.jobName(a)), filepath.Join(b.dir, a.Name+".")
		}
	}
	if len(names) == 0 {
		return jobs, nil
	}
	out, err := slurmCommand("squeue", "--noheader", "--all", "--array", "--name="+strings.Join(names, ","), "--format=%j|%F|%K|%T|%r")
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSpace(line), "|", 5); len(f) == 5 {
			jobs[places[f[0]]+f[2]] = queued{f[1], f[2], f[3], f[4]}
		}
	}
	return jobs, err
}
