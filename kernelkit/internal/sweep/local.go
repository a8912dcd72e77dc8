package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/oplab/oplab/operators/device/disk"
)

// savingTime is how long a stopped job may take to save.
const savingTime = 30 * time.Second

// usesGPU reports whether package device will open a CUDA plugin. It opens none, as a login node could not.
func usesGPU() bool {
	plugin := os.Getenv("OPLAB_PLUGIN")
	if path, err := disk.Home("xla", "plugin.path"); plugin == "" && err == nil {
		text, _ := os.ReadFile(path)
		plugin = string(text)
	}
	return strings.Contains(strings.ToLower(filepath.Base(plugin)), "cuda")
}

// gpus lists the sets of so many cards that jobs may use, each as CUDA_VISIBLE_DEVICES names it.
func gpus(each int) (sets []string, err error) {
	if !usesGPU() {
		return nil, nil
	}
	list, chosen := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if !chosen {
		out, _ := exec.Command("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").Output()
		if list = string(out); !strings.HasPrefix(list, "GPU-") {
			list = ""
		}
	}
	cards := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(cards) == 0 {
		return nil, errors.New("the XLA plugin is for CUDA, but no GPU is in sight: list some in CUDA_VISIBLE_DEVICES, sweep on Slurm, or run `oplab setup --plugin cpu`")
	}
	if len(cards) < each {
		return nil, fmt.Errorf("each run is to use %d devices, but the number of GPUs in sight is %d: ask for fewer, or check CUDA_VISIBLE_DEVICES", each, len(cards))
	}
	for ; len(cards) >= each; cards = cards[each:] {
		sets = append(sets, strings.Join(cards[:each], ","))
	}
	return sets, nil
}

// chosenThreads is what the user asked for, or 0.
func (s *Sweep) chosenThreads() int {
	threads, _ := strconv.Atoi(os.Getenv("OPLAB_THREADS"))
	return cmp.Or(s.Threads, max(threads, 0))
}

// share divides the cores. It counts finished runs too, so that a resumed run keeps its threads, and so its bits.
func (s *Sweep) share(cores, cards int) (jobs, threads int) {
	runs := 0
	for _, task := range s.Tasks {
		if task.Stage == Run {
			runs++
		}
	}
	jobs, threads = cmp.Or(s.Jobs, cards), s.chosenThreads()
	if threads == 0 {
		threads = max(cores/max(min(cmp.Or(jobs, cores), runs), 1), 1)
	}
	return cmp.Or(jobs, max(cores/threads, 1)), threads
}

// runHere does what is missing, a stage at a time, under a live table.
func (s *Sweep) runHere(ctx context.Context) error {
	var cards []string
	var b *batch
	release := func() {}
	defer func() { release() }()
	err := s.begin(ctx, func(v survey) (err error) {
		if cards, err = gpus(s.devices()); err != nil {
			return err
		}
		if b, err = s.newBatch(v.missing, func(string) string { return "" }); err != nil {
			return err
		}
		held, err := s.Store.Hold(ctx, b.name())
		if err != nil {
			return err
		}
		release = held
		return b.write()
	})
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if b != nil {
			s.runBatch(ctx, b, cards)
			release()
			release = func() {}
		}
	}()
	return s.watch(ctx, ended)
}

func (s *Sweep) runBatch(ctx context.Context, b *batch, cards []string) {
	jobs, threads := s.share(runtime.GOMAXPROCS(0), len(cards))
	free := make(chan []string, jobs)
	for i := range jobs {
		variables := append(inherited(kernelPrefix), b.environment(threads, s.devices())...)
		if len(cards) > 0 {
			variables = append(variables, "CUDA_VISIBLE_DEVICES="+cards[i%len(cards)])
		}
		free <- variables
	}
	for _, stage := range Stages {
		var running sync.WaitGroup
		b.each(func(a *array, index int) {
			if a.Tasks[index].Stage == stage {
				variables := <-free
				running.Go(func() {
					runJob(ctx, b.place(a, index), a.arguments(), variables)
					free <- variables
				})
			}
		})
		running.Wait()
	}
}

// runJob notes the failure of a job that could not say why itself.
func runJob(ctx context.Context, place string, arguments, variables []string) {
	if ctx.Err() != nil {
		return
	}
	err := startAndWait(ctx, place, arguments, variables)
	if cause, known := causeOfFailure(place); err != nil && !known && ctx.Err() == nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			cause = "its job did not start"
		}
		noteFailure(place, fmt.Sprintf("%s (%v)", cause, err))
	}
}

func startAndWait(ctx context.Context, place string, arguments, variables []string) error {
	self, err := programFor(place)
	if err != nil {
		return err
	}
	log, err := os.Create(place + logSuffix)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, self, arguments...)
	cmd.Args[0] = os.Args[0]
	cmd.Env, cmd.Stdout, cmd.Stderr = append(slices.Clip(variables), jobVariable+"="+place), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C reaches it through ctx alone
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, savingTime
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	return cmd.Run()
}

// programFor is the batch's copy of this program if it has one, or else the program itself.
func programFor(place string) (string, error) {
	if copied := filepath.Join(filepath.Dir(place), programFile); exists(copied) {
		return copied, nil
	}
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // the same program, even if its file has been rebuilt
	}
	return os.Executable()
}
