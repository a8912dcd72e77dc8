package tests

import (
	"bytes"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestInstalledAnywhere(t *testing.T) {
	home := t.TempDir() // one for both binaries, whose cells then share their compiled packages
	borrowHome(t, home)

	t.Run("go build", func(t *testing.T) {
		p, binary := publish(t), filepath.Join(t.TempDir(), "oplab")
		succeed(t, command(p.clone, p.env, "go", "build", "-ldflags=-s -w", "-o", binary))
		openAndRunTheTour(t, p, binary, home)
	})

	t.Run("go install", func(t *testing.T) {
		p, bin := publish(t), t.TempDir()
		// On its way Go makes a module zip of the commit, and refuses any file name that is illegal there.
		succeed(t, command(bin, append(p.env, "GOBIN="+bin), "go", "install", "-ldflags=-s -w", module+"@"+p.commit))
		t.Run("library", func(t *testing.T) { trainInAnotherModule(t, p) })
		t.Run("command", func(t *testing.T) { openAndRunTheTour(t, p, filepath.Join(bin, "oplab"), home) })
	})
}

// openAndRunTheTour deletes the clone, and then uses the binary with no network.
func openAndRunTheTour(t *testing.T, p publication, binary, home string) {
	if err := os.RemoveAll(p.clone); err != nil {
		t.Fatal(err)
	}
	dir, env := t.TempDir(), []string{"OPLAB_HOME=" + home, "GOPROXY=off", "PIP_NO_INDEX=1"}
	address, token := serveLab(t, command(dir, env, binary, "lab"))
	for _, route := range []string{"lab/tree/" + tour, "api/contents/" + tour, "api/contents/docs/using/setup.md", "api/kernelspecs/oplab"} {
		if status := statusOf(t, address+route+"?token="+token); status != http.StatusOK {
			t.Errorf("JupyterLab answers %s with %d", route, status)
		}
	}
	copied := filepath.Join(dir, "oplab-notebooks")
	checkUnpacked(t, p.files, home, copied)
	succeed(t, command(dir, env, binary, "run", "--preset", "smoke", "--out", "executed", filepath.Join(copied, tour)))
	checkReadable(t, filepath.Join(dir, "executed", tour))
}

// checkUnpacked requires the binary's source and notebooks to be those of the repository.
func checkUnpacked(t *testing.T, files []string, home, notebooks string) {
	sources, _ := filepath.Glob(filepath.Join(home, "source", "*", "go.mod"))
	if len(sources) != 1 {
		t.Fatalf("the home has the sources %q, want one", sources)
	}
	for _, name := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested || path.Base(name)[0] == '.' {
			continue
		}
		copies := []string{filepath.Join(filepath.Dir(sources[0]), name)}
		if folder == "notebooks" && path.Ext(name) == ".ipynb" {
			copies = append(copies, filepath.Join(notebooks, rest))
		}
		for _, file := range copies {
			if data, err := os.ReadFile(file); err != nil || !bytes.Equal(data, readFile(t, filepath.Join("..", name))) {
				t.Errorf("%s is not the repository's %s (%v)", file, name, err)
			}
		}
	}
}

// trainInAnotherModule follows "As a library" in docs/using/setup.md, in a home that has no plugin yet.
func trainInAnotherModule(t *testing.T, p publication) {
	_, section, _ := strings.Cut(string(readFile(t, "../docs/using/setup.md")), "### As a library")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(section)
	if blocks == nil {
		t.Fatal("the section lacks its program or its commands")
	}
	dir, home := t.TempDir(), t.TempDir()
	writeFile(t, filepath.Join(dir, "main.go"), []byte(blocks[1]))
	// The download and the compiled programs are at hand, but nothing names the plugin.
	parts, _ := filepath.Glob(filepath.Join(installed(t).Home, "xla", "*"))
	writeFile(t, filepath.Join(home, "xla", "keep"), nil)
	for _, part := range parts {
		if name := filepath.Base(part); name != "plugin.path" {
			if err := os.Symlink(part, filepath.Join(home, "xla", name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	env := slices.Concat(p.env, []string{"OPLAB_HOME=" + home, "OPLAB_STORE="})
	var printed []byte
	for line := range strings.Lines(strings.ReplaceAll(blocks[2], "@latest", "@"+p.commit)) {
		line, _, _ = strings.Cut(line, "#")
		if strings.Contains(line, "setup") && os.Getenv("OPLAB_PLUGIN") == "" {
			if _, err := output(command(dir, env, "go", "run", ".")); err == nil || !strings.Contains(err.Error(), "oplab setup") {
				t.Errorf("with no plugin the program ended with: %v", err)
			}
		}
		words := strings.Fields(line)
		printed = succeed(t, command(dir, env, words[0], words[1:]...))
	}
	runs, _ := os.ReadDir(filepath.Join(home, "store", "run"))
	if len(runs) != 1 || !strings.Contains(string(printed), "test error") || !strings.Contains(string(printed), runs[0].Name()) {
		t.Errorf("the program printed %q, and stored the runs %v", printed, runs)
	}
	if !bytes.HasPrefix(readFile(t, filepath.Join(dir, "predictions.pdf")), []byte("%PDF")) {
		t.Error("the figure is not a PDF")
	}
}
