// Command oplab-kernel starts the kernel, and stands in for go and goimports inside it.
package main

import (
	"os"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher"
)

func main() { os.Exit(launcher.Main(os.Args)) }
