package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// borrowHome makes a home at dir that shares the slow parts of the real one.
func borrowHome(t *testing.T, dir string) {
	writeFile(t, filepath.Join(dir, "keep"), nil)
	for _, part := range []string{"python", "tools", "xla"} {
		if err := os.Symlink(filepath.Join(installed(t).Home, part), filepath.Join(dir, part)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOddPathOfflineAndThenWithoutTheCheckout(t *testing.T) {
	installed(t)
	root := filepath.Join(t.TempDir(), "mon été")
	clone, binary, prefix := filepath.Join(root, "a clöne"), filepath.Join(root, "oplab"), filepath.Join(root, "conda")
	for _, name := range sourceFiles(t) {
		writeFile(t, filepath.Join(clone, name), readFile(t, filepath.Join("..", name)))
	}
	borrowHome(t, filepath.Join(root, "home"))
	offline := []string{"GOPROXY=off", "PIP_NO_INDEX=1"}
	env := append([]string{"OPLAB_HOME=" + filepath.Join(root, "home")}, offline...)
	succeed(t, command(clone, env, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary))

	// This file is not in the binary, so only a cell that uses the checkout finds it.
	writeFile(t, filepath.Join(clone, "solvers", "mine", "mine.go"), []byte("package mine\n\nconst Word = \"edited\"\n"))
	file := filepath.Join(root, "première.ipynb")
	const word = "%%\nfmt.Print(mine.Word)"
	writeNotebook(t, file, mittagLeffler, word, `!echo 'package mine; const Word = " again"' > "$OPLAB_KERNEL_SOURCE/solvers/mine/mine.go"`, word)
	succeed(t, command(clone, env, binary, "run", file))
	if got := readNotebook(t, file).printed(); got != mittagLefflerValue+"edited again" {
		t.Errorf("in the checkout the notebook printed %q", got)
	}
	succeed(t, command(clone, env, binary, "install", "--prefix", prefix))

	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	writeNotebook(t, file, mittagLeffler)
	succeed(t, command(root, env, binary, "run", file))
	if got := readNotebook(t, file).printed(); got != mittagLefflerValue {
		t.Errorf("without the checkout the notebook printed %q", got)
	}
	registered := startKernel(t, filepath.Join(prefix, "share", "jupyter"), offline...)
	registered.run(t, mittagLeffler).mustSay(t, mittagLefflerValue)
}

func TestDoctor(t *testing.T) {
	type finding struct {
		Name, Detail string
		OK           bool
	}
	faults := func(env ...string) (map[string]string, error) {
		out, failure := output(command("", env, installed(t).binary, "doctor", "--json"))
		var findings []finding
		if err := json.Unmarshal(out, &findings); err != nil || len(findings) == 0 {
			t.Fatalf("doctor printed %q: %v, %v", out, err, failure)
		}
		found := map[string]string{}
		for _, f := range findings {
			if !f.OK {
				found[f.Name] = f.Detail
			}
		}
		return found, failure
	}
	if found, err := faults(); err != nil || len(found) > 0 {
		t.Errorf("after set-up: faults %v, error %v", found, err)
	}
	found, err := faults("OPLAB_HOME="+t.TempDir(), "OPLAB_PLUGIN=")
	if err == nil || !strings.Contains(found["tools"], "oplab setup") || !strings.Contains(found["device"], "oplab") {
		t.Errorf("in an empty home: faults %v, error %v", found, err)
	}
}
