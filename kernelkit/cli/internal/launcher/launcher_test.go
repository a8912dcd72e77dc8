package launcher

import (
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

func TestSeedImports(t *testing.T) {
	packages := map[string]string{"lab": "x/lab", "rand": "math/rand/v2", "fit": "x/fit"}
	for code, want := range map[string]string{
		`var x = lab.A + lab.B + fit.C`:              `; import "x/lab"; import "x/fit"`,
		"func main() {\nlab.\n}":                     `; import "x/lab"`,
		`var x = y.lab.A + "fit.C" + rand // rand.N`: ``,
		"import \"math/rand\"\nvar x = rand.N":       ``,
		"import lab \"y/other\"\nvar x = lab.N":      ``,
		"import \"y/go-fit/v3\"\nvar x = fit.N":      ``,
		"import old \"math/rand\"\nvar x = rand.N":   `; import "math/rand/v2"`,
		"import (\n\"unclosed\nvar x = lab.N":        `; import "x/lab"`,
	} {
		if got := string(seedImports([]byte("package main\n"+code), packages)); got != "package main"+want+"\n"+code {
			t.Errorf("got\n%s\nwant %q added", got, want)
		}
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
		err := build(fake, []string{"build", "-o", "cell"}, false)
		log, _ := os.ReadFile(fake + ".log")
		if !strings.Contains(string(log), "internal") {
			t.Skip("this platform always uses the system's linker")
		}
		if runs := strings.Count(string(log), "\n"); runs != c.runs || (err == nil) != (c.runs == 2) {
			t.Errorf("after %q: %d builds, error %v", c.fault, runs, err)
		}
	}
}
