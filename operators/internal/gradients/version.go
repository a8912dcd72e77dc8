package gradients

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime/debug"
	"sync"
)

// tested has the versions whose private fields and gradient rules this package was written against.
var tested = map[string]string{"github.com/gomlx/gomlx": "v0.27.2", "github.com/gomlx/go-xla": "v0.2.2"}

// cellsCopy is where set-up keeps the go-xla that cells link, which lacks only its installer.
var cellsCopy = regexp.MustCompile(`/tools/go-xla-[0-9a-f]+$`)

// CheckVersions refuses a program that was built with other versions of GoMLX, on which a gradient could be wrong in silence.
var CheckVersions = sync.OnceValue(func() error {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	return checkModules(build.Deps)
})

func checkModules(modules []*debug.Module) error {
	for _, m := range modules {
		used := cmp.Or(m.Replace, m)
		if cellsCopy.MatchString(used.Path) {
			used = m
		}
		if want := tested[m.Path]; want != "" && (used.Path != m.Path || used.Version != want) {
			return fmt.Errorf("this program is built with %s %s, and oplab's gradients are right only with %s: run `go get %s@%[3]s`, and drop any replace line for it",
				used.Path, used.Version, want, m.Path)
		}
	}
	return nil
}

// mustBeTested guards a use of GoMLX's private fields.
func mustBeTested() {
	if err := CheckVersions(); err != nil {
		panic(err)
	}
}
