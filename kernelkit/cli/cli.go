// Package cli is the oplab command.
package cli

import (
	"io/fs"
	"os"

	"github.com/oplab/oplab/kernelkit/internal/command"
)

// Main runs the command line in os.Args and exits. Source is the module's own
// source tree, which set-up unpacks so that cells compile without a checkout.
func Main(source fs.FS) {
	os.Exit(command.Execute(source, os.Args[1:], os.Stdout, os.Stderr))
}
