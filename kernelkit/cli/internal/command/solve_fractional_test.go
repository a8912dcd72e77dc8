package command

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

// solveFractionalTable runs the command on a CSV text, and returns the output's path.
func solveFractionalTable(t *testing.T, text, out string, flags ...string) (path, stdout, stderr string, status int) {
	t.Helper()
	forcing, path := filepath.Join(t.TempDir(), "f.csv"), filepath.Join(t.TempDir(), out)
	if err := os.WriteFile(forcing, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var printed, progress bytes.Buffer
	status = Execute(nil, append([]string{"solve", "fractional", "--forcing", forcing, "--out", path}, flags...), &printed, &progress)
	return path, printed.String(), progress.String(), status
}

func TestSolveFractional(t *testing.T) {
	// D^½ u = −u + 1 + t, with u(0) = 2.
	exact := func(t float64) float64 { return t + 2 - 2*math.Sqrt(t/math.Pi) }
	for text, out := range map[string]string{
		"t,f\n0,1\n0.1,1.1\n2,3\n":            "u.csv",
		"0,1\n0.1,1.1\n2,3\n":                 "u.npy",
		"f,t\nV,s\n1,0\n1.1,0.1\n3,2\n":       "u.csv",
		"force;Time (s)\n1;0\n1,1;0,1\n3;2\n": "u.csv",
	} {
		path, stdout, stderr, status := solveFractionalTable(t, text, out, "--alpha", "0.5", "--mu", "-1", "--u0", "2", "--json")
		var report struct{ Rows int }
		if err := json.Unmarshal([]byte(stdout), &report); status != 0 || err != nil || report.Rows != 3 {
			t.Fatalf("%q: status %d, output %q, %s", text, status, stdout, stderr)
		}
		table, err := arrays.Read(t.Context(), path, nil)
		if err != nil {
			t.Fatal(err)
		}
		values, _ := table.Float64s()
		for j, time := range []float64{0, .1, 2} {
			if values[2*j] != time || math.Abs(values[2*j+1]-exact(time)) > 1e-10 {
				t.Errorf("%q: row %d is %v, want %v and %v", text, j, values[2*j:2*j+2], time, exact(time))
			}
		}
	}
}

func TestSolveFractionalFindsTheTime(t *testing.T) {
	// D^½ u = 1.5 + t, with u(0) = 0.
	exact := 1.5*math.Sqrt2/math.Gamma(1.5) + 2*math.Sqrt2/math.Gamma(2.5)
	const timeFirst, timeSecond = "\n0,1.5\n1,2.5\n2,3.5\n", "\n1.5,0\n2.5,1\n3.5,2\n"
	dir := t.TempDir()
	for _, c := range []struct{ text, pick string }{
		{"F,T" + timeSecond, ""}, {"F,T" + timeSecond, ":t,f"}, {"F,T" + timeSecond, ":f,t"},
		{"T,t" + timeSecond, ""}, {"I,TIME" + timeSecond, ""}, {"I (A),T (ms)" + timeSecond, ""},
		{"T,F" + timeFirst, ""}, {"t,T" + timeFirst, ""}, {"hours,T" + timeFirst, ""}, {"a,b" + timeFirst, ""},
	} {
		path := filepath.Join(dir, "forcing.csv")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		stdout := expectOutput(t, []string{"solve", "fractional", "--alpha", "0.5", "--json", "--forcing", path + c.pick, "--out", filepath.Join(dir, "u.csv")}, 0)
		var got map[string]any
		if err := json.Unmarshal([]byte(stdout), &got); err != nil || got["final_t"] != 2.0 || math.Abs(got["final_u"].(float64)-exact) > 1e-10 {
			t.Errorf("%+v: got %s, want u(2) = %v", c, stdout, exact)
		}
	}
	// Only one of these columns can be a time.
	for _, text := range []string{"I,T\n5,0\n3,2\n", "x,T\n0,5\n2,3\n"} {
		if _, stdout, stderr, _ := solveFractionalTable(t, text, "u.csv", "--alpha", "1"); !strings.Contains(stdout, "u(2) = 8") {
			t.Errorf("%q: %s%s", text, stdout, stderr)
		}
	}
}

func TestSolveFractionalRefusals(t *testing.T) {
	for _, c := range []struct{ text, flags, want string }{
		{"t,f\n0,1\n1,1\n", "--alpha 1.5", "0 < alpha ≤ 1"},
		{"t,f\n0,1\n1,1\n", "--mu 1", `"alpha" not set`},
		{"t,f\n0,1\n1,1\n", "--alpha 1 --method euler", "corrected-l1"},
		{"t,f\n0,1\n1,1\n1,2\n", "--alpha 1", "row 3"},
		{"t,f\n0,1\n1,nan\n", "--alpha 1", "row 2"},
		{"t,f,g\n0,1,2\n1,1,2\n", "--alpha 1", "FILE:t,f"},
		{"I,T\n1,0\n2,1\n", "--alpha 1", "name that one t"},
		{"f\n1\n2\n", "--alpha 1", "is 2×1"},
	} {
		path, _, stderr, status := solveFractionalTable(t, c.text, "u.csv", strings.Fields(c.flags)...)
		if _, err := os.Stat(path); status == 0 || err == nil || !strings.Contains(stderr, c.want) {
			t.Errorf("%+v: status %d, %s", c, status, stderr)
		}
	}
}
