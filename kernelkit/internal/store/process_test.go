package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary play another process that shares the store.
func TestMain(m *testing.M) {
	switch role := os.Getenv("STORE_TEST_ROLE"); role {
	case "checkpoint":
		checkpointForever(must(Default()))
	case "ask":
		ask(must(Default()))
	default:
		m.Run()
	}
}

type process struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func start(t *testing.T, s Store, role string) process {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), "STORE_TEST_ROLE="+role, "OPLAB_STORE="+s.Dir)
	cmd.Stderr = os.Stderr
	p := process{cmd, must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))}
	check(t, cmd.Start())
	t.Cleanup(p.kill)
	return p
}

func (p process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p process) expect(t *testing.T, want string) {
	t.Helper()
	if p.out.Scan(); p.out.Text() != want {
		t.Fatalf("process %d said %q, want %q", p.Process.Pid, p.out.Text(), want)
	}
}

func filled(value int) Tensors {
	const n = 1 << 16
	return Tensors{"x": {[]int{n}, slices.Repeat([]int64{int64(value)}, n)}}
}

// checkpointForever resumes a run whose every file says which step wrote it.
func checkpointForever(s Store) {
	w := must(s.Lock(context.Background(), testKey, nil))
	step := 0
	if w.Entry() != nil {
		step = w.Entry().Commits
	}
	fmt.Println("locked")
	for {
		step++
		files := map[string]Tensors{"weights": filled(step), "adam": filled(step)}
		if step == 1 {
			files["snapshot"] = filled(1)
		}
		must(w.Commit(Commit{Info: step, Files: files}))
		fmt.Println("saved")
	}
}

func TestKillDuringCommits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s Store
	last := 0
	for round := range 60 {
		if round%4 == 0 { // so that first commits are killed too
			s, last = Store{t.TempDir()}, 0
		}
		p := start(t, s, "checkpoint")
		p.expect(t, "locked")
		for range round % 4 {
			p.expect(t, "saved")
			last++
		}
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		p.kill()

		w := must(s.Lock(t.Context(), testKey, func(string) { t.Fatal("the lock outlived its holder") }))
		w.Unlock()
		if left, _ := os.ReadDir(filepath.Join(s.Dir, scratchFolder)); len(left) > 0 {
			t.Fatalf("scratch folders remain: %v", left)
		}
		e, step := w.Entry(), 0
		if e != nil {
			check(t, e.DecodeInfo(&step))
			for name, want := range map[string]int{"weights": step, "adam": step, "snapshot": 1} {
				if got, _, _ := Values[int64](must(e.Read(name)), "x"); got[len(got)-1] != int64(want) {
					t.Fatalf("at step %d, %s is from step %d", step, name, got[0])
				}
			}
			if names := fileNames(e.Dir); len(names) != 4 {
				t.Fatalf("leftovers remain: %q", names)
			}
		}
		if step < last {
			t.Fatalf("step %d was saved, but the store is at %d", last, step)
		}
		last = step
	}
}

func TestReadersNeverSeeAWriterAsDamage(t *testing.T) {
	s := Store{t.TempDir()}
	start(t, s, "checkpoint").expect(t, "locked")
	for commits := 0; commits < 30; {
		e, err := s.Get(testKey)
		if err == nil {
			commits, err = e.Commits, e.Verify()
		}
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrChanged) {
			t.Fatal(err)
		}
	}
}

// ask computes the entry, if it falls to this process, once its input closes.
func ask(s Store) {
	e := must(s.GetOrCompute(context.Background(), testKey,
		func(holder string) { fmt.Println("waiting for", strings.Fields(holder)[1]) },
		func(context.Context) (Commit, error) {
			fmt.Println("computing")
			_, err := io.ReadAll(os.Stdin)
			return Commit{Files: map[string]Tensors{"pid": filled(os.Getpid())}}, err
		}))
	fmt.Println("made by", must(e.Read("pid"))["x"].Data.([]int64)[0])
}

func TestOneEntryTwoProcesses(t *testing.T) {
	for _, firstDies := range []bool{false, true} {
		s := Store{t.TempDir()}
		first := start(t, s, "ask")
		first.expect(t, "computing")
		second := start(t, s, "ask")
		second.expect(t, fmt.Sprint("waiting for ", first.Process.Pid))
		maker := first
		if firstDies {
			first.kill()
			second.expect(t, "computing")
			maker = second
		}
		check(t, maker.in.Close())
		result := fmt.Sprint("made by ", maker.Process.Pid)
		second.expect(t, result)
		if !firstDies {
			first.expect(t, result)
		}
		start(t, s, "ask").expect(t, result)
	}
}

func TestLeftoversOfOtherEntriesAreSwept(t *testing.T) {
	s := Store{t.TempDir()}
	busy := must(NewKey(Dataset, "busy"))
	w := must(s.Lock(t.Context(), busy, nil))
	defer w.Unlock()
	for _, id := range []string{busy.ID, "dead000000000000"} {
		check(t, os.MkdirAll(filepath.Join(s.Dir, scratchFolder, id, "half"), 0o777))
	}
	save(s, testKey, Commit{})
	if got := fileNames(filepath.Join(s.Dir, scratchFolder)); !slices.Equal(got, []string{busy.ID}) {
		t.Errorf("scratch folders %q remain, want only %s", got, busy.ID)
	}
}
