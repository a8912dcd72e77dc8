// Package cli is the oplab command.
package cli

import (
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/oplab/oplab/kernelkit/cli/internal/command"
	"github.com/oplab/oplab/kernelkit/internal/tunables"
)

// Main runs the command line in os.Args and exits. Source is the module's own
// source tree, which set-up unpacks so that cells compile without a checkout.
func Main(source fs.FS) {
	restartTuned()
	os.Exit(command.Execute(source, os.Args[1:], os.Stdout, os.Stderr))
}

// restartTuned gives this process the environment of a cell. glibc reads its
// tunables only as a program starts, so on Linux the program starts again.
// If that fails, training is merely slower.
func restartTuned() {
	before := os.Getenv("GLIBC_TUNABLES")
	for name, value := range tunables.Environment(os.Getenv) {
		_ = os.Setenv(name, value)
	}
	// glibc strips the tunables of a set-id program, which would then restart for ever.
	setID := os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid()
	if runtime.GOOS != "linux" || setID || os.Getenv("GLIBC_TUNABLES") == before {
		return
	}
	if self, err := os.Executable(); err == nil {
		_ = syscall.Exec(self, os.Args, os.Environ())
	}
}
