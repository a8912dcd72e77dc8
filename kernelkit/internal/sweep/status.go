package sweep

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// State is where a task stands.
type State string

// The states. A task is missing when nothing is at work on it, though part of it may be saved.
const (
	Running State = "running"
	Failed  State = "failed"
	Queued  State = "queued"
	Missing State = "missing"
	Done    State = "done"
)

// States is in the order of their interest.
var States = []State{Running, Failed, Queued, Missing, Done}

// Status is where each of a sweep's tasks stands.
type Status struct {
	Tasks []TaskStatus `json:"tasks"`
}

// TaskStatus is one shard of data, run or landscape.
type TaskStatus struct {
	// ID is that in the store. A landscape has one once it is done.
	ID    string `json:"id,omitempty"`
	Stage Stage  `json:"stage"`
	Label string `json:"label"`
	State State  `json:"state"`
	// Detail is the result, how far the saved work has come, why it waits, or why it failed.
	Detail string `json:"detail,omitempty"`
	// Job is Slurm's id while it is in the queue, and Log the file of its job's output.
	Job string `json:"job,omitempty"`
	Log string `json:"log,omitempty"`
}

// Count is the number of tasks in any of the states.
func (s Status) Count(states ...State) (count int) {
	for _, task := range s.Tasks {
		if slices.Contains(states, task.State) {
			count++
		}
	}
	return count
}

// survey is one look at the jobs and the store.
type survey struct {
	Status
	// missing are the tasks to start.
	missing []Task
	// attempts has the job that is at work on each task, or else the last that was.
	attempts map[string]attempt
	ended    []*batch
}

type attempt struct {
	place string
	slurm bool
	state State // Running or Queued, or empty if it has ended
	job   queued
}

func (v survey) jobOf(id string) string { return v.attempts[id].job.array }

// Status looks at the jobs and the store, and changes neither.
func (s *Sweep) Status() (Status, error) {
	v, err := s.survey()
	return v.Status, err
}

// survey asks for the jobs first: one that ends meanwhile has then left its result.
func (s *Sweep) survey() (v survey, err error) {
	if v.attempts, v.ended, err = s.findAttempts(); err != nil {
		return v, err
	}
	if s.done == nil {
		s.done = map[string]Stored{}
	}
	needed := map[string]bool{}
	for _, task := range slices.Backward(s.Tasks) {
		status, sound := s.statusOf(task, v.attempts[task.ID])
		if task.Stage == Data && status.State != Done && !needed[task.ID] {
			continue // its runs were imported without it
		}
		if v.Tasks = append(v.Tasks, status); status.State == Done || !sound {
			continue
		}
		for _, need := range task.Needs {
			needed[need.ID] = true
		}
		if s.Slurm == nil || v.jobOf(task.ID) == "" {
			v.missing = append(v.missing, task)
		}
	}
	slices.Reverse(v.Tasks)
	slices.Reverse(v.missing)
	return v, nil
}

// statusOf is not sound for a damaged entry, which no job could mend.
func (s *Sweep) statusOf(task Task, a attempt) (status TaskStatus, sound bool) {
	status = TaskStatus{ID: task.ID, Stage: task.Stage, Label: task.Label, State: cmp.Or(a.state, Missing)}
	if task.Stage == Landscape {
		status.ID = ""
	}
	stored, known := s.done[task.ID]
	if !known {
		var err error
		if stored, err = s.Lab.Look(s.Store, task); err != nil {
			status.State, status.Detail = Failed, err.Error()
			return status, false
		}
	}
	if status.Detail = stored.Detail; stored.Done {
		s.done[task.ID] = stored
		status.ID, status.State = stored.Entries[len(stored.Entries)-1].ID, Done
		return status, true
	}
	if a.place == "" {
		return status, true
	}
	if exists(a.place + logSuffix) {
		status.Log = a.place + logSuffix
	}
	if a.job.array != "" {
		status.Job = a.job.array + "_" + a.job.index
	}
	if a.state == Queued && a.job.reason != "" && a.job.reason != "None" {
		status.Detail = strings.TrimPrefix(status.Detail+", waits for "+a.job.reason, ", ")
	}
	// A local job that was stopped leaves no word, and has not failed.
	if a.state == "" && (a.slurm || exists(a.place+failureSuffix)) {
		status.State = Failed
		status.Detail, _ = causeOfFailure(a.place)
	}
	return status, true
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// findAttempts also lists the batches that have no job left.
func (s *Sweep) findAttempts() (attempts map[string]attempt, ended []*batch, err error) {
	batches := s.storedBatches()
	if _, err := exec.LookPath("squeue"); err != nil { // nothing can be known here of a cluster's jobs
		batches = slices.DeleteFunc(batches, func(b *batch) bool { return b.Slurm })
	}
	jobs, err := queue(slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return !b.Slurm || !exists(filepath.Join(b.dir, programFile)) }))
	if err != nil {
		return nil, nil, err
	}
	attempts = map[string]attempt{}
	for _, b := range batches {
		here := !b.Slurm && s.Store.Held(b.name())
		live := here
		b.each(func(a *array, index int) {
			place := b.place(a, index)
			next := attempt{place: place, slurm: b.Slurm, job: jobs[place]}
			switch {
			case next.job.state == "RUNNING", next.job.state == "COMPLETING", here && exists(place+logSuffix) && !exists(place+failureSuffix):
				next.state = Running
			case next.job.state != "", here && !exists(place+failureSuffix):
				next.state = Queued
			}
			live = live || next.state != ""
			if last := attempts[a.Tasks[index].ID]; last.state == "" || next.job.array != "" {
				attempts[a.Tasks[index].ID] = next
			}
		})
		if !live {
			ended = append(ended, b)
		}
	}
	return attempts, ended, nil
}

// arrays lists the ids of the job arrays that are still in the queue.
func (s Status) arrays() (ids []string) {
	for _, task := range s.Tasks {
		if id, _, _ := strings.Cut(task.Job, "_"); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Cost is the estimate for tasks that differ only in their seed or shard.
type Cost struct {
	Stage Stage  `json:"stage"`
	Label string `json:"label"`
	Jobs  int    `json:"jobs"`
	// Units is the number of draws, training steps or points in one job.
	Units int `json:"units"`
	// Seconds is the time of one job: for data on one core, and otherwise on the plan's Device.
	Seconds float64 `json:"seconds"`
	// Unknown says why there is no estimate.
	Unknown string `json:"unknown,omitempty"`
}
