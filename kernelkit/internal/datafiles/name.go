package datafiles

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Name names the data by their files, without the folders.
func Name(f Files) string {
	var names []string
	for _, specs := range [][]string{slices.Concat(f.Trajectories, f.Inputs, f.Params[:min(len(f.Params), max(1-len(f.Inputs), 0))]), f.Targets} {
		if len(specs) > 0 {
			names = append(names, withoutFolder(specs[0])+map[bool]string{true: fmt.Sprintf(" and %d more", len(specs)-1)}[len(specs) > 1])
		}
	}
	return strings.Join(names, " → ")
}

// withoutFolder keeps the slashes of a NAME.
func withoutFolder(spec string) string {
	for at := len(spec) - 1; at >= 0; at-- {
		if info, err := os.Stat(spec[:at+1]); spec[at] == '/' && err == nil && info.IsDir() {
			return spec[at+1:]
		}
	}
	return spec
}
