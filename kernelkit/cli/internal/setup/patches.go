package setup

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// patch replaces the one occurrence of old in one of GoNB's files.
type patch struct{ file, old, new string }

func insertAfter(file, anchor, text string) patch { return patch{file, anchor, anchor + text} }

const dispatcher = "internal/dispatcher/dispatcher.go"

// gonbPatches does what no flag of GoNB's can. docs/using/setup.md gives the reasons.
var gonbPatches = []patch{
	// A program that panics or exits with an error fails its cell.
	{"internal/jpyexec/jpyexec.go", `_ = kernel.PublishWriteStream(exec.Msg, kernel.StreamStderr, errMsg)`, `
		exec.Msg.Kernel().UnsubscribeInterrupt(interruptId)
		return errors.New(errMsg[:len(errMsg)-1])`},

	// Stop fails the cell, and a failed cell cancels those in the queue. The
	// browser sends Run All cell by cell, so wait until the queue has stopped growing.
	insertAfter(dispatcher, `"sync"`, `; "time"`),
	insertAfter(dispatcher, `const MaxExecuteRequestQueue = 10000`, `
var cancelled int // how many messages were queued behind a failed cell`),
	insertAfter(dispatcher, `klog.V(2).Infof("> kernel status set to idle.")
	}()`, `
	if cancelled > 0 {
		cancelled--
		if msgType == "execute_request" {
			return msg.Reply("execute_reply", map[string]any{"status": "aborted"})
		}
	}`),
	insertAfter(dispatcher, `// Final execution result.`, `
	if msg.Kernel().Interrupted.Load() {
		executionErr = errors.New("stopped")
	}
	if executionErr != nil && !silent && content["stop_on_error"] != false {
		for cancelled = -1; cancelled != len(busyMessagesChan); time.Sleep(250 * time.Millisecond) {
			cancelled = len(busyMessagesChan)
		}
	}`),

	// Widgets connect under a base URL, as on JupyterHub, and over HTTPS.
	{"internal/websocket/websocket.js", `"ws://" + document.location.host + "/api/kernels/`,
		`location.origin.replace(/^http/, "ws") + (JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}").baseUrl ?? "/") + "api/kernels/`},

	// Connect to gopls as soon as it is up, not after 12 s.
	{"internal/goexec/goplsclient/exec.go", `case <-time.After(ConnectTimeout):`, `case <-time.After(100 * time.Millisecond):`},
	{"internal/goexec/goplsclient/exec.go", "\t<-time.After(ConnectTimeout)\n", "\t<-time.After(50 * time.Millisecond)\n"},

	// A cell that does not parse, as after "plotting.", skips goimports: give it its imports for completion.
	insertAfter("internal/goexec/inspect.go", `"os"`, `; "os/exec"`),
	insertAfter("internal/goexec/inspect.go", `klog.V(2).Infof("Ignoring ParseError for auto-complete: %+v", err)`, `
		_ = exec.Command("oplab-imports", s.CodePath()).Run()`),

	// gopls counts columns in UTF-16 units, GoNB in bytes: completion failed after an α.
	{"internal/goexec/inspect.go", `matches, replaceLength, err = s.gopls.Complete(`,
		`before := cellLines[cursorLine][:cursorCol]
	cursorInFile.Col -= len(before) - len(utf16.Encode([]rune(before)))
	matches, replaceLength, err = s.gopls.Complete(`},
}

// copyPatched copies GoNB's source, less its documents, into dir and patches it.
func copyPatched(dir string, original fs.FS, patches []patch) error {
	err := fs.WalkDir(original, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "docs" || name == "examples":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		data, err := fs.ReadFile(original, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), data, 0o644)
	})
	if err != nil {
		return err
	}
	for _, p := range patches {
		if err := p.apply(dir); err != nil {
			return err
		}
	}
	return nil
}

func (p patch) apply(dir string) error {
	file := filepath.Join(dir, p.file)
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if n := strings.Count(string(text), p.old); n != 1 {
		return fmt.Errorf("GoNB's %s holds %q %d times, and its patch needs it once", p.file, p.old, n)
	}
	return os.WriteFile(file, []byte(strings.Replace(string(text), p.old, p.new, 1)), 0o644)
}
