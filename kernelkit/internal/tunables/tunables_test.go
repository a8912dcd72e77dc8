package tunables

import (
	"testing"
)

func TestEnvironmentKeepsTheUsersTunables(t *testing.T) {
	for before, want := range map[string]string{
		"":                         "glibc.malloc.hugetlb=1",
		"glibc.malloc.arena_max=2": "glibc.malloc.arena_max=2:glibc.malloc.hugetlb=1",
		"glibc.malloc.hugetlb=0":   "glibc.malloc.hugetlb=0",
	} {
		if got := Environment(func(string) string { return before })["GLIBC_TUNABLES"]; got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}
