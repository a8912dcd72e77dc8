package setup

import (
	_ "embed"

	"github.com/oplab/oplab/kernelkit/internal/python"
)

// Everything that set-up downloads, by version and checksum.
var (
	//go:embed pins/jupyter.txt
	jupyterPins string
	//go:embed pins/cpu.txt
	cpuPins string
	//go:embed pins/cuda.txt
	cudaPins string
	// The tools' go.mod and go.sum have other names, as a folder with a go.mod cannot be embedded.
	//go:embed pins/tools.mod
	toolsMod string
	//go:embed pins/tools.sum
	toolsSum string
)

var (
	jupyterEnv = python.Env{Name: "jupyter", Requirements: jupyterPins}
	pipEnv     = python.Env{Name: "pip"}
)
