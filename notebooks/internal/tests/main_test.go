package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

const module = "github.com/oplab/oplab"

// scratch holds the binary, and a store that is shared so that each smoke run is trained once.
var scratch string

func TestMain(m *testing.M) {
	err := os.Chdir("../..")
	if err != nil {
		panic(err)
	}
	if scratch, err = os.MkdirTemp("", "oplab-test-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	for name, value := range map[string]string{"OPLAB_STORE": filepath.Join(scratch, "store"), "OPLAB_PRESET": "smoke"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// installation is the output of "oplab setup --json", and the binary that printed it.
type installation struct {
	Home, Python, Tools, Source string
	JupyterPath                 string `json:"jupyter_path"`
	binary                      string
}

// setUp uses the real home: a user's first "oplab lab" then has nothing left to do, nor have later tests.
var setUp = sync.OnceValues(func() (in installation, err error) {
	in.binary = filepath.Join(scratch, "oplab")
	if _, err := output(exec.Command("go", "build", "-ldflags=-s -w", "-o", in.binary, module)); err != nil {
		return in, err
	}
	out, err := output(exec.Command(in.binary, "setup", "--json"))
	if err != nil {
		return in, err
	}
	return in, json.Unmarshal(out, &in)
})

func installed(t testing.TB) installation {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that need the kernel")
	}
	sourceFiles(t)
	in, err := setUp()
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// sourceFiles lists the module's files, relative to its root. It looks at each,
// which tells go test that its cached result depends on them.
func sourceFiles(t testing.TB) (names []string) {
	t.Helper()
	for _, root := range []string{"go.mod", "go.sum", "LICENSE", "README.md", "docs", "main.go", "solvers", "plotting", "operators", "kernelkit", "notebooks"} {
		err := fs.WalkDir(os.DirFS(".."), root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name()[0] == '.':
				return fs.SkipDir
			case entry.Type().IsRegular():
				names = append(names, name)
				_, err = os.Stat(filepath.Join("..", name))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return names
}

// output returns a command's stdout, or an error with its stderr.
func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

// command prepares a program in dir, with env added to the environment.
func command(dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

func succeed(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	out, err := output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}
