package sweep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/tunables"
)

// The files of a batch, which is a folder in the store's batchesFolder.
const (
	batchesFolder = "sweeps"
	batchFile     = "tasks.json"
	programFile   = "program"
	logSuffix     = ".log"
	failureSuffix = ".failed"
)

// batch is the tasks that one call set out to do.
type batch struct {
	Slurm  bool
	User   int
	Arrays []*array

	dir string
}

// array is tasks of one stage that wait for the same jobs.
type array struct {
	Name  string
	Tasks []parcel

	// after holds the ids of queued jobs, and the names of earlier arrays of the batch.
	after []string
}

// parcel is a task as a job receives it.
type parcel struct {
	Task
	Packed   json.RawMessage
	Entrance Entrance
}

func (b *batch) name() string { return filepath.Base(b.dir) }

// place is the start of the names of one task's files, and what its job is told.
func (b *batch) place(a *array, index int) string {
	return filepath.Join(b.dir, a.Name+"."+strconv.Itoa(index))
}

// each visits every task.
func (b *batch) each(visit func(a *array, index int)) {
	for _, a := range b.Arrays {
		for index := range a.Tasks {
			visit(a, index)
		}
	}
}

// mostInArray is within Slurm's default MaxArraySize.
const mostInArray = 1000

// newBatch groups tasks into arrays. Queued gives the job that is already making an entry, or "".
func (s *Sweep) newBatch(tasks []Task, queued func(id string) string) (*batch, error) {
	stamp := strings.Replace(time.Now().UTC().Format("20060102-150405.000000"), ".", "-", 1)
	b := &batch{Slurm: s.Slurm != nil, User: os.Getuid(), dir: filepath.Join(s.Store.Dir, batchesFolder, stamp)}
	maker, counts := map[string]string{}, map[Stage]int{}
	for _, task := range tasks {
		packed, entrance, err := s.Lab.Pack(task.Work)
		if err != nil {
			return nil, err
		}
		var after []string
		for _, need := range task.Needs {
			if job := cmp.Or(maker[need.ID], queued(need.ID)); job != "" && !slices.Contains(after, job) {
				after = append(after, job)
			}
		}
		at := slices.IndexFunc(b.Arrays, func(a *array) bool {
			return a.Tasks[0].Stage == task.Stage && slices.Equal(a.after, after) && len(a.Tasks) < mostInArray
		})
		if at < 0 {
			counts[task.Stage]++
			at, b.Arrays = len(b.Arrays), append(b.Arrays, &array{Name: fmt.Sprintf("%s-%d", task.Stage, counts[task.Stage]), after: after})
		}
		b.Arrays[at].Tasks, maker[task.ID] = append(b.Arrays[at].Tasks, parcel{task, packed, entrance}), b.Arrays[at].Name
	}
	return b, nil
}

// write puts on disk all that the jobs need, so that they outlive a cell and its kernel.
func (b *batch) write() error {
	text, err := json.Marshal(b)
	if err == nil {
		err = os.MkdirAll(b.dir, 0o777)
	}
	if cell := setting.CellFolder(); err == nil && cell != "" {
		err = copyFile(filepath.Join(cell, setting.CellSource), filepath.Join(b.dir, setting.CellSource), 0o666)
	}
	if err == nil && (b.Slurm || setting.CellFolder() != "") { // the store wants a cell beside its source
		var self string
		if self, err = os.Executable(); err == nil {
			err = copyFile(self, filepath.Join(b.dir, programFile), 0o777)
		}
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(b.dir, batchFile), text, 0o666)
	}
	if err != nil {
		_ = os.RemoveAll(b.dir)
		return fmt.Errorf("cannot write the sweep's jobs to the store: %w", err)
	}
	return nil
}

func copyFile(from, to string, mode os.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func readBatch(dir string) (*batch, error) {
	b := &batch{dir: dir}
	text, err := os.ReadFile(filepath.Join(dir, batchFile))
	if err == nil {
		err = json.Unmarshal(text, b)
	}
	return b, err
}

// storedBatches lists the store's batches, oldest first.
func (s *Sweep) storedBatches() (batches []*batch) {
	folders, _ := os.ReadDir(filepath.Join(s.Store.Dir, batchesFolder))
	known := s.batches
	s.batches = map[string]*batch{}
	for _, folder := range folders {
		b := known[folder.Name()]
		if b == nil {
			var err error
			if b, err = readBatch(filepath.Join(s.Store.Dir, batchesFolder, folder.Name())); err != nil {
				continue // still being written
			}
		}
		s.batches[b.name()], batches = b, append(batches, b)
	}
	return batches
}

// environment is what a job needs beyond the user's own, as NAME=value.
func (b *batch) environment(threads, devices int) []string {
	count := strconv.Itoa(threads)
	variables := []string{"OPLAB_STORE=" + filepath.Dir(filepath.Dir(b.dir)), "OPLAB_FIGURES=" + b.dir, "OPLAB_THREADS=" + count, "GOMAXPROCS=" + count,
		"OPLAB_DEVICES=" + strconv.Itoa(devices)}
	for name, value := range tunables.Environment(os.Getenv) {
		variables = append(variables, name+"="+value)
	}
	for _, name := range []string{"OPLAB_HOME", "OPLAB_PLUGIN", "OPLAB_PRESET", "OPLAB_KERNELS", "OPLAB_LAUNCH", "OPLAB_GPU_MEMORY", "XDG_DATA_HOME"} {
		if value := os.Getenv(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	if setting.CellFolder() != "" {
		variables = append(variables, setting.CellVariable+"="+b.dir)
	}
	slices.Sort(variables)
	return variables
}

// inherited is this process's environment without the variables whose names begin so.
func inherited(prefixes ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}

// kernelPrefix begins the variables that tie a cell to its kernel.
const kernelPrefix = "GONB_"

func (a *array) runsUsersCode() bool {
	return slices.ContainsFunc(a.Tasks, func(p parcel) bool { return p.Entrance != AtStart })
}

// arguments are the program's own, for jobs that run its code.
func (a *array) arguments() []string {
	if a.runsUsersCode() {
		return os.Args[1:]
	}
	return nil
}

// tidy deletes this user's ended batches whose tasks are all spent, and the programs of the others.
// The caller holds the lock on batchesFolder, and made the survey under it.
func (v survey) tidy(spent func(id string) bool) {
	for _, b := range v.ended {
		if b.User != os.Getuid() {
			continue
		}
		all := true
		b.each(func(a *array, index int) { all = all && spent(a.Tasks[index].ID) })
		if _ = os.Remove(filepath.Join(b.dir, programFile)); all {
			_ = os.RemoveAll(b.dir)
		}
	}
}
