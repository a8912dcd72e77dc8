package python

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakePython puts a script on PATH that answers the probe with answer, makes
// environments that link back to it, and logs each pip run to the returned file.
func fakePython(t *testing.T, answer string) (log string) {
	dir := t.TempDir()
	log = filepath.Join(dir, "log")
	script := `#!/bin/sh
PATH=/usr/bin:/bin
case "$2 $3" in
"-m venv") mkdir "$4/bin" && ln -s "$0" "$4/bin/python" ;;
"-m pip") echo pip >> "$LOG"; test -z "$OFFLINE" ;;
*) echo "$ANSWER" ;;
esac`
	if err := os.WriteFile(filepath.Join(dir, "python3"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"PATH": dir, "LOG": log, "ANSWER": answer, "OPLAB_PYTHON": "", "OPLAB_HOME": t.TempDir()} {
		t.Setenv(name, value)
	}
	return log
}

func TestEnvironmentIsMadeOnceForEachSetOfRequirements(t *testing.T) {
	log := fakePython(t, "12 True")
	for i, step := range []struct {
		requirements, offline string
		pipRuns               int
		ok                    bool
	}{
		{"a==1", "yes", 1, false},
		{"a==1", "", 2, true},
		{"a==1", "yes", 2, true},
		{"a==2", "", 3, true},
		{"a==1", "yes", 3, true},
	} {
		t.Setenv("OFFLINE", step.offline)
		env := Env{Name: "test", Requirements: step.requirements}
		_, err := env.Ensure(t.Context(), nil)
		_, installed := env.Installed()
		runs, _ := os.ReadFile(log)
		if got := strings.Count(string(runs), "pip"); got != step.pipRuns || (err == nil) != step.ok || installed != step.ok {
			t.Fatalf("step %d: %d pip runs, installed %t, error %v; want %+v", i, got, installed, err, step)
		}
	}
}

func TestUnfitPythonGetsOneLineWithTheRemedy(t *testing.T) {
	for answer, want := range map[string]string{
		"8 True":   "is Python 3.8: install Python 3.10",
		"11 False": "apt install python3.11-venv",
		"nonsense": "does not run as Python 3",
		"":         "python3 is missing: install",
	} {
		fakePython(t, answer)
		if answer == "" {
			t.Setenv("PATH", t.TempDir())
		}
		_, err := Env{Name: "test"}.Ensure(t.Context(), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("answer %q: error %v, want one line with %q", answer, err, want)
		}
	}
}

func TestPythonNewerThanThePins(t *testing.T) {
	log := fakePython(t, "15 True")
	env := Env{Name: "test"}
	_, err := env.Ensure(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "is Python 3.15, and the pinned packages have wheels for 3.10 to 3.14") {
		t.Errorf("error %v, want the range that is supported", err)
	}
	if made, _ := os.ReadDir(os.Getenv("OPLAB_HOME")); len(made) > 0 {
		t.Errorf("the refusal came after %v was made", made)
	}

	older := filepath.Join(filepath.Dir(log), "python3.14")
	if err := os.WriteFile(older, []byte("#!/bin/sh\necho 14 True"), 0o755); err != nil {
		t.Fatal(err)
	}
	if path, err := Find(t.Context()); path != older {
		t.Errorf("found %q, %v; want %s", path, err, older)
	}

	t.Setenv("OPLAB_PYTHON", "python3")
	var said strings.Builder
	if _, err := env.Ensure(t.Context(), &said); err != nil || !strings.HasPrefix(said.String(), "Warning: OPLAB_PYTHON is Python 3.15") {
		t.Errorf("a chosen Python gave %v, and said %q", err, &said)
	}
}
