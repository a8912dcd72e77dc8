package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

const helmholtzReference = "../../../../solvers/helmholtz/testdata/wide.npz"

// solveWideHelmholtz solves the reference problem; later flags override its settings.
func solveWideHelmholtz(flags ...string) (status int, stdout, stderr string) {
	args := []string{"solve", "helmholtz", "--speed", helmholtzReference + ":speed", "--spacing", "30", "--frequency", "7"}
	if !slices.Contains(flags, "--source") {
		args = append(args, "--source", "1005,640")
	}
	var out, errs strings.Builder
	status = Execute(nil, append(args, flags...), &out, &errs)
	return status, out.String(), errs.String()
}

func TestSolveHelmholtzMeetsTheReference(t *testing.T) {
	want, err := arrays.Read(t.Context(), helmholtzReference+":pressure", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"p.npy", "p.csv"} {
		out := filepath.Join(t.TempDir(), name)
		status, stdout, stderr := solveWideHelmholtz("--out", out, "--json")
		var report struct{ Order int }
		if err := json.Unmarshal([]byte(stdout), &report); status != 0 || err != nil || report.Order != 2 || strings.Contains(stderr, "Warning") {
			t.Fatalf("status %d, output %s%s", status, stdout, stderr)
		}
		got, err := arrays.Read(t.Context(), out, nil)
		if err != nil || !slices.Equal(got.Shape, want.Shape) {
			t.Fatalf("shape %v, error %v", got.Shape, err)
		}
		const aboveSource = 18 * 50
		a, b := got.Complex128s()[:aboveSource], want.Complex128s()[:aboveSource]
		if miss := cmplxs.Distance(a, b, 2) / cmplxs.Norm(b, 2); !(miss < 0.005) {
			t.Errorf("%s is wrong by %g", name, miss)
		}
	}
}

func TestSolveHelmholtzMessages(t *testing.T) {
	out := filepath.Join(t.TempDir(), "p.npy")
	for want, flags := range map[string][]string{
		"too few points a wavelength": {"--frequency", "70"},
		"outside the domain":          {"--source", "640,1005"},
		"it needs two numbers":        {"--source", "640"},
		"the speed needs two axes":    {"--speed", helmholtzReference + ":source_xz"},
		"complex":                     {"--speed", helmholtzReference + ":pressure"},
	} {
		status, _, stderr := solveWideHelmholtz(append(flags, "--out", out)...)
		if _, err := os.Stat(out); status == 0 || err == nil || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d and %q; want a failure with %q, and no file", flags, status, stderr, want)
		}
	}
	if status, _, stderr := solveWideHelmholtz("--order", "1", "--out", out); status != 0 || !strings.Contains(stderr, "Warning") {
		t.Errorf("the five-point stencil: status %d and %q; want a warning", status, stderr)
	}
	if status, _, stderr := solveWideHelmholtz("--speed", out, "--out", out); status == 0 || !strings.Contains(stderr, "is the speed file") {
		t.Errorf("writing over the input: status %d and %q", status, stderr)
	}
}
