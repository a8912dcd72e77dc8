package kernelkit

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// cellRun is what a cell did, as seen from outside its process.
type cellRun struct {
	displays       []protocol.DisplayData
	unsynced       int // displays after the last Sync, which a real kernel may lose
	stdout, stderr string
	status         int
	dir            string
}

// fakeKernel speaks GoNB's side of the two pipes.
type fakeKernel struct {
	absent bool // run as a plain program
	env    []string
	// onDisplay plays the browser and the user.
	onDisplay func(d protocol.DisplayData, send func(address, value string), cell *os.Process)
}

// run executes program in a new process, by running the calling test again. A test has one such call.
func (k fakeKernel) run(t *testing.T, program func()) cellRun {
	t.Helper()
	if os.Getenv("KERNELKIT_CELL") != "" {
		program()
		_ = os.Stdout.Close() // the test framework's own report is not the cell's
		t.SkipNow()
	}
	t.Parallel()
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	run := cellRun{dir: t.TempDir()}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, executable, "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Dir, cmd.Stdout, cmd.Stderr = run.dir, &stdout, &stderr
	cmd.Env = append([]string{"KERNELKIT_CELL=1", "GOCOVERDIR=" + t.TempDir()}, k.env...)
	var pipes [2]*os.File
	for i, name := range []string{protocol.GONB_PIPE_ENV, protocol.GONB_PIPE_BACK_ENV} {
		path := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		if pipes[i], err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pipes[i].Close() })
		if !k.absent {
			cmd.Env = append(cmd.Env, name+"="+path)
		}
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		k.serve(gob.NewDecoder(pipes[0]), gob.NewEncoder(pipes[1]), cmd.Process, &run)
	}()
	_ = cmd.Wait()
	_, _ = pipes[0].Write(bytes.Repeat([]byte{0x80}, 16)) // not gob: ends serve after all that the cell sent
	<-served
	run.stdout, run.stderr, run.status = stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
	if run.unsynced > 0 {
		t.Errorf("%d displays were not followed by a Sync", run.unsynced)
	}
	return run
}

func (k fakeKernel) serve(in *gob.Decoder, out *gob.Encoder, cell *os.Process, run *cellRun) {
	send := func(address, value string) { _ = out.Encode(protocol.CommValue{Address: address, Value: value}) }
	for {
		var d protocol.DisplayData
		if in.Decode(&d) != nil {
			return
		}
		if request, ok := d.Data[protocol.MIMECommValue].(protocol.CommValue); ok {
			_ = out.Encode(protocol.CommValue{Address: protocol.GonbuiSyncAckAddress, Value: request.Value})
			run.unsynced = 0
		} else if d.Data[protocol.MIMECommSubscribe] == nil {
			run.displays = append(run.displays, d)
			run.unsynced++
			if k.onDisplay != nil {
				k.onDisplay(d, send, cell)
			}
		}
	}
}

// all returns one MIME type of every display, a line each.
func (r cellRun) all(mime protocol.MIMEType) string {
	var out strings.Builder
	for _, d := range r.displays {
		if value, ok := d.Data[mime]; ok {
			fmt.Fprintln(&out, value)
		}
	}
	return out.String()
}

func (r cellRun) wantExit(t *testing.T, status int, stderr string) {
	t.Helper()
	if r.status != status || r.stderr != stderr {
		t.Fatalf("exit %d with %q, want %d with %q", r.status, r.stderr, status, stderr)
	}
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.1500q", part, text)
		}
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
