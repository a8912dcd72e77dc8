// Package sweep does a list of tasks in processes of their own, here or as Slurm job arrays.
//
// A job is the calling program started again with a variable that names its task,
// so that a model written in a cell needs no second build. Nothing here keeps a
// state that could go stale: the store says what is done, and Slurm what is queued.
package sweep

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

// Stage is a kind of task. A task needs only those of earlier stages.
type Stage string

// The stages, in order.
const (
	Data      Stage = "data"
	Run       Stage = "run"
	Landscape Stage = "landscape"
)

var Stages = []Stage{Data, Run, Landscape}

// Task is the work of one job.
type Task struct {
	// ID is that of a shard or a run in the store. A landscape's is a hash of its run and plane.
	ID    string
	Stage Stage
	Label string
	// Needs are the entries that must be finished first.
	Needs []store.Key `json:",omitempty"`

	// Work is what the Lab needs in order to do it.
	Work any `json:"-"`
}

// Stored is what the store has of a task.
type Stored struct {
	Done bool
	// Detail is the result, or how far the saved work has come.
	Detail string
	// Entries are the finished ones.
	Entries []*store.Entry
}

// Lab knows what tasks mean.
type Lab interface {
	Look(store.Store, Task) (Stored, error)
	Do(context.Context, store.Store, Task) error
	// Pack spells a task's Work for another process, and says how much of the program that must run first. Unpack is its inverse.
	Pack(work any) (json.RawMessage, Entrance, error)
	Unpack(json.RawMessage) (work any, err error)
}

// Screen shows a sweep as it goes.
type Screen interface {
	Update(Status)
	Finish(Status) error
	Erase()
}

// Entrance is how much of its program a job runs before it turns to its task.
type Entrance int

const (
	// AtStart runs none of the user's code.
	AtStart Entrance = iota
	// AtFlags runs a cell's initialisers. Its body begins with flag.Parse, where the job takes over.
	AtFlags
	// AtCall runs the program as far as the sweep, which may have set something up that the work depends on.
	AtCall
)

// Sweep is tasks, in the order of their stages, and where to do them.
type Sweep struct {
	Store  store.Store
	Lab    Lab
	Screen Screen
	Tasks  []Task
	// Jobs and Threads are zero for their defaults, and Slurm is nil for this machine.
	Jobs, Threads int
	Slurm         *Slurm
	// Devices share each run. Zero is 1.
	Devices int

	done    map[string]Stored
	batches map[string]*batch
}

// Check reports settings that no job could run with.
func (s *Sweep) Check() error {
	if s.Jobs < 0 || s.Threads < 0 {
		return fmt.Errorf("a sweep cannot have %d jobs of %d threads: each must be 1 or more, or 0 for the default", s.Jobs, s.Threads)
	}
	if s.Slurm != nil {
		return s.Slurm.check(s.devices())
	}
	return nil
}

func (s *Sweep) devices() int { return max(s.Devices, 1) }
