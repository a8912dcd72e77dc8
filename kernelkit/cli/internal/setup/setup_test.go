package setup

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher"
)

func emptyHome(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("OPLAB_HOME", dir)
	t.Setenv("OPLAB_PLUGIN", "")
	return dir
}

func wantLine(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is %v, want one line with %q", err, want)
	}
}

func TestPlatforms(t *testing.T) {
	for _, platform := range [][2]string{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "arm64"}} {
		if err := checkPlatform(platform[0], platform[1]); err != nil {
			t.Error(err)
		}
	}
	for _, platform := range [][2]string{{"darwin", "amd64"}, {"windows", "amd64"}, {"linux", "riscv64"}} {
		wantLine(t, checkPlatform(platform[0], platform[1]), platform[0]+"/"+platform[1])
	}
}

func TestMissingPrerequisiteStopsSetUpBeforeAnyDownload(t *testing.T) {
	for _, c := range []struct{ variable, want string }{
		{"PATH", "go.dev/dl"}, {"CC", "build-essential"}, {"OPLAB_PYTHON", "install Python 3.10"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			dir := emptyHome(t)
			t.Setenv("OPLAB_PLUGIN", os.Args[0])
			t.Setenv(c.variable, filepath.Join(dir, "absent"))
			_, err := All(t.Context(), Options{Progress: io.Discard})
			wantLine(t, err, c.want)
			if made, _ := os.ReadDir(dir); len(made) > 0 {
				t.Errorf("set-up had begun: %v", made)
			}
		})
	}
}

func TestEachPatchMatchesOnce(t *testing.T) {
	dir, err := exec.Command("go", "list", "-f", "{{.Module.Dir}}@@{{.Module.Version}}", gonbModule+"/gonbui").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, version, _ := strings.Cut(strings.TrimSpace(string(dir)), "@@")
	if !strings.Contains(toolsMod, gonbModule+" "+version+" ") {
		t.Errorf("cells use GoNB %s, and pins/tools.mod another", version)
	}
	if err := copyPatched(t.TempDir(), os.DirFS(source), gonbPatches); err != nil {
		t.Error(err)
	}
	for text, want := range map[string]string{"b": "0 times", "a a": "2 times"} {
		wantLine(t, copyPatched(t.TempDir(), fstest.MapFS{"f": {Data: []byte(text)}}, []patch{{"f", "a", "c"}}), want)
	}
}

func TestOutsideACheckoutEachBinaryHasItsOwnSource(t *testing.T) {
	emptyHome(t)
	t.Chdir(t.TempDir())
	var folders []string
	for _, version := range []string{"one", "two", "one"} {
		source := fstest.MapFS{"go.mod": {Data: []byte("module " + launcher.Module + "\n")}, "a/b.go": {Data: []byte(version)}}
		in, _, err := locate(t.Context(), Options{Source: source, Progress: io.Discard})
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(filepath.Join(in.Source, "a", "b.go")); string(got) != version || in.Checkout {
			t.Errorf("version %s: %+v holds %q", version, in, got)
		}
		folders = append(folders, in.Source)
	}
	if folders[0] == folders[1] || folders[0] != folders[2] {
		t.Errorf("the folders are %q", folders)
	}
}
