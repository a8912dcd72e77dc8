package tests

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// publication is the working tree as one commit in a local repository, which git takes for oplab's on GitHub.
type publication struct {
	clone, commit string
	files         []string
	env           []string // leads go to the clone, and lets it reach nothing else but the module proxy
}

// publish needs no history of this checkout, so it works in a shallow or detached one, and takes uncommitted changes along.
func publish(t *testing.T) publication {
	for _, variable := range os.Environ() { // In a hook, these would point git at the user's repository.
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	root := t.TempDir()
	p := publication{clone: filepath.Join(root, "clone")}
	for _, name := range append(sourceFiles(t), ".gitignore") {
		writeFile(t, filepath.Join(p.clone, name), readFile(t, filepath.Join("..", name)))
	}
	config := filepath.Join(root, "gitconfig")
	writeFile(t, config, fmt.Appendf(nil, "[user]\nname = oplab\nemail = oplab@example.com\n[url %q]\ninsteadOf = https://%s\n", "file://"+p.clone, module))
	proxies := strings.FieldsFunc(goEnv(t, "GOPROXY"), func(r rune) bool { return r == ',' || r == '|' })
	proxies = append(slices.DeleteFunc(proxies, func(proxy string) bool { return proxy == "direct" }), "off")
	p.env = []string{
		"GIT_CONFIG_GLOBAL=" + config, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "GOWORK=off",
		"GOPROXY=" + strings.Join(proxies, ","), "GONOPROXY=" + filepath.Dir(module), "GOSUMDB=off",
	}
	git := func(args ...string) string {
		return strings.TrimRight(string(succeed(t, command(p.clone, p.env, "git", args...))), "\n\x00")
	}
	git("init", "--initial-branch=oplab-test")
	git("add", "--all")
	git("commit", "--message=The working tree, for a test")
	git("clean", "-dfX") // what git ignores is in no clean checkout
	p.commit, p.files = git("rev-parse", "HEAD"), strings.Split(git("ls-files", "-z"), "\x00")
	p.forgetAfterwards(t)
	return p
}

func goEnv(t *testing.T, name string) string {
	return strings.TrimSpace(string(succeed(t, exec.Command("go", "env", name))))
}

// forgetAfterwards takes the commit out of the module cache again. The test shares the user's cache, as Go would compile
// every dependency afresh in another. The commit has no tag, so what a killed test leaves cannot pass for a release.
func (p publication) forgetAfterwards(t *testing.T) {
	cache := goEnv(t, "GOMODCACHE")
	downloads := filepath.Join(cache, "cache", "download", module, "@v")
	mirrorsBefore := gitMirrors(cache)
	t.Cleanup(func() {
		version := "v0.0.0-*-" + p.commit[:12]
		unpacked, _ := filepath.Glob(filepath.Join(cache, module+"@"+version))
		ours, _ := filepath.Glob(filepath.Join(downloads, version+".*"))
		if len(mirrorsBefore) == 0 {
			ours = append(ours, gitMirrors(cache)...)
		}
		for _, path := range append(ours, unpacked...) {
			if err := removeReadOnly(path); err != nil {
				t.Error(err)
			}
		}
		list := filepath.Join(downloads, "list")
		if text, err := os.ReadFile(list); err == nil {
			kept := slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), func(line string) bool { return strings.Contains(line, p.commit[:12]) })
			writeFile(t, list, []byte(strings.Join(kept, "")))
		}
	})
}

// gitMirrors lists the module cache's copy of oplab's repository, with the files beside it.
func gitMirrors(cache string) (paths []string) {
	descriptions, _ := filepath.Glob(filepath.Join(cache, "cache", "vcs", "*.info"))
	for _, description := range descriptions {
		if text, _ := os.ReadFile(description); strings.HasSuffix(string(text), "https://"+module) {
			mirror := strings.TrimSuffix(description, ".info")
			paths = append(paths, mirror, mirror+".lock", description)
		}
	}
	return paths
}

func removeReadOnly(root string) error {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o755)
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(root)
}
