package provision

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/operators/device/disk"
)

func TestDebrisOfAKilledSetUpIsReplaced(t *testing.T) {
	folder := Folder{Path: t.TempDir(), Needs: []string{"tool"}}
	if err := disk.WriteFile(filepath.Join(folder.Path, "tool"), []byte("half")); err != nil {
		t.Fatal(err)
	}
	fills := 0
	fill := func() error {
		fills++
		if left, _ := os.ReadDir(folder.Path); len(left) > 0 {
			t.Errorf("the folder still holds %v", left)
		}
		return disk.WriteFile(filepath.Join(folder.Path, "tool"), []byte("whole"))
	}
	for _, step := range []struct {
		remove string
		fills  int
	}{{"nothing", 1}, {"nothing", 1}, {"tool", 2}, {marker, 3}} {
		_ = os.Remove(filepath.Join(folder.Path, step.remove))
		if err := folder.Ensure(t.Context(), io.Discard, fill); err != nil || fills != step.fills {
			t.Fatalf("after removing %s: %d fills, want %d (error %v)", step.remove, fills, step.fills, err)
		}
	}
}

func TestManyCallersFillOnce(t *testing.T) {
	folder := Folder{Path: filepath.Join(t.TempDir(), "a", "b")}
	var fills atomic.Int32
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			return folder.Ensure(t.Context(), io.Discard, func() error {
				fills.Add(1)
				return exec.Command("sleep", "0.05").Run()
			})
		})
	}
	if err := group.Wait(); err != nil || fills.Load() != 1 {
		t.Fatalf("%d fills, error %v", fills.Load(), err)
	}
}

func TestFailureShowsTheToolsWordsAndLeavesNothing(t *testing.T) {
	folder := Folder{Path: filepath.Join(t.TempDir(), "a"), What: "the parts"}
	err := folder.Ensure(t.Context(), io.Discard, func() error {
		return Run(t.Context(), exec.Command("sh", "-c", "echo no route >&2; exit 3"), io.Discard, "fetching")
	})
	if err == nil || !strings.Contains(err.Error(), "the parts") || !strings.Contains(err.Error(), "no route") {
		t.Errorf("error is %v", err)
	}
	if _, err := os.Stat(folder.Path); err == nil {
		t.Error("the folder was left behind")
	}
}

func TestCancelledRunSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Run(ctx, exec.CommandContext(ctx, "sleep", "9"), io.Discard, "waiting"); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v", err)
	}
}

func TestRepairWaitsForAToolThatOutlivedItsSetUp(t *testing.T) {
	folder := Folder{Path: t.TempDir()}
	late := filepath.Join(t.TempDir(), "late")
	orphan := exec.Command("sh", "-c", `(sleep 0.2; touch "$0") >/dev/null 2>&1 &`, late)
	if err := folder.Run(t.Context(), orphan, io.Discard, "starting"); err != nil {
		t.Fatal(err)
	}
	err := folder.Ensure(t.Context(), io.Discard, func() error {
		_, err := os.Stat(late)
		return err
	})
	if err != nil {
		t.Errorf("the repair began while the tool still ran: %v", err)
	}
}
