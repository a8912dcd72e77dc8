// Package tunables has the variables that a process that trains must have from its start.
package tunables

import (
	"strings"
)

// Environment asks glibc for huge pages, which make each fresh large block far cheaper to map.
func Environment(getenv func(string) string) map[string]string {
	tunables := getenv("GLIBC_TUNABLES")
	if !strings.Contains(tunables, "glibc.malloc.hugetlb=") {
		tunables = strings.TrimPrefix(tunables+":glibc.malloc.hugetlb=1", ":")
	}
	return map[string]string{"GLIBC_TUNABLES": tunables, "GOMLX_NO_AUTO_INSTALL": "1"}
}
