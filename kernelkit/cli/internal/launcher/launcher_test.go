package launcher

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPackagesAreThePublicOnes(t *testing.T) {
	packages := Packages(fstest.MapFS{
		"plotting/plot.go": {}, "solvers/heat/heat.go": {}, "solvers/internal/fft/fft.go": {}, "solvers/heat/testdata/make.go": {},
		"operators/only/only_test.go": {}, "kernelkit/cli/cli.go": {},
	})
	for name, want := range map[string]string{
		"plotting": Module + "/plotting", "heat": Module + "/solvers/heat", "rand": "math/rand/v2", "context": "context",
		"fft": "", "testdata": "", "only": "", "cli": "", "solvers": "",
	} {
		if packages[name] != want {
			t.Errorf("%s is %q, want %q", name, packages[name], want)
		}
	}
}

func TestSeedProgram(t *testing.T) {
	packages := map[string]string{"lab": "x/lab", "rand": "math/rand/v2", "fit": "x/fit"}
	for _, c := range []struct {
		code, added string
		settled     bool
	}{
		{`var x = lab.A + lab.b + fit.C`, `; import "x/fit"; import "x/lab"`, true},
		{`var x = y.lab.A + "fit.C" + rand // rand.N`, ``, false},
		{"var fit T\nfunc f(lab T) { _ = lab.A + fit.B }", ``, true},
		{"import \"math/rand\"\nvar x = rand.N", ``, true},
		{"import lab \"y/other\"\nvar x = lab.N", ``, true},
		{"import \"y/go-fit/v3\"\nvar x = fit.N", ``, true},
		{"import old \"math/rand\"\nvar x = rand.N", `; import "math/rand/v2"`, false},
	} {
		file := filepath.Join(t.TempDir(), "main.go")
		write(t, file, "package main\n"+c.code)
		settled, err := seedProgram(file, packages, false)
		if got, _ := os.ReadFile(file); err != nil || settled != c.settled || string(got) != "package main"+c.added+"\n"+c.code {
			t.Errorf("got\n%s\nsettled %v (error %v), want %+v", got, settled, err, c)
		}
	}
}

func TestADraftNeedNotParse(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "main.go", "package main\nimport (\n\"unclosed\nfunc main() {\nfloats.\n}")
	write(t, "other.go", "package main\nimport r \"math/rand\"\nvar stat int")
	if err := seedDraft([]string{"main.go", "other.go"}); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile("main.go")
	first, _, _ := strings.Cut(string(got), "\n")
	if !strings.Contains(first, `/floats"`) || !strings.Contains(first, `r "math/rand"`) || strings.Contains(first, `/stat"`) {
		t.Errorf("the first line is %s", first)
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAFailedLinkIsTriedAgain(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\necho \"$*\" >> \"$0.log\"\ncase \"$*\" in *internal*) echo \"$FAULT\"; exit 1; esac\n"
	for i, c := range []struct {
		fault string
		runs  int
	}{{"# cell\n./main.go:3:1: undefined: x", 1}, {"# cell\nblas(.text): relocation target sgemm not defined", 2}} {
		fake := filepath.Join(dir, string(rune('a'+i)))
		if err := os.WriteFile(fake, []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("FAULT", c.fault)
		err := buildWithGo(fake, []string{"build", "-o", "cell"}, false, false)
		log, _ := os.ReadFile(fake + ".log")
		if !strings.Contains(string(log), "internal") {
			t.Skip("this platform always uses the system's linker")
		}
		if runs := strings.Count(string(log), "\n"); runs != c.runs || (err == nil) != (c.runs == 2) {
			t.Errorf("after %q: %d builds, error %v", c.fault, runs, err)
		}
	}
}
