// Package release pins the last release: its API, its ids and a store that it wrote. Only tests use it.
package release

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var pin = flag.Bool("pin", false, "record today's API, flags and JSON fields as those of a release")

// Keeps fails for each line of a file that is not among today's lines. With -pin it writes the file.
func Keeps(t *testing.T, file string, today []string) {
	t.Helper()
	today = slices.Compact(slices.Sorted(slices.Values(today)))
	if *pin {
		if err := os.WriteFile(file, []byte(strings.Join(today, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(file)
	if err != nil || len(released) == 0 {
		t.Fatalf("%s has no lines: %v", file, err)
	}
	for line := range strings.Lines(string(released)) {
		if _, kept := slices.BinarySearch(today, strings.TrimSpace(line)); !kept {
			t.Errorf("the release has this, and today's code has not: %s", line)
		}
	}
}
