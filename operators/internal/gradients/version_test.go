package gradients

import (
	"bytes"
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

func TestOtherVersionsAreRefused(t *testing.T) {
	const gomlx = "github.com/gomlx/gomlx"
	for m, want := range map[*debug.Module]string{
		{Path: gomlx, Version: "v0.27.3"}:                                          "go get " + gomlx + "@v0.27.2",
		{Path: gomlx, Version: "v0.27.2", Replace: &debug.Module{Path: "../fork"}}: "../fork",
	} {
		if err := checkModules([]*debug.Module{m}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", m, err)
		}
	}
	mod, err := os.ReadFile("../../../go.mod")
	for path, version := range tested {
		if !bytes.Contains(mod, []byte(path+" "+version+"\n")) || checkModules([]*debug.Module{{Path: path, Version: version}}) != nil {
			t.Errorf("go.mod does not require %s %s: check the private fields and the rules, then record the new version (%v)", path, version, err)
		}
	}
}
