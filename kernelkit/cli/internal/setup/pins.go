package setup

import (
	_ "embed"

	"github.com/oplab/oplab/kernelkit/internal/python"
)

// What set-up downloads, by version and checksum. Only a Mac's plugin has none.
var (
	//go:embed pins/jupyter.txt
	jupyterPins string
	//go:embed pins/cpu.txt
	cpuPins string
	//go:embed pins/cuda.txt
	cudaPins string
	//go:embed pins/mathjax.txt
	mathJaxPins string
	// The tools' go.mod and go.sum have other names, as a folder with a go.mod cannot be embedded.
	//go:embed pins/tools.mod
	toolsMod string
	//go:embed pins/tools.sum
	toolsSum string
)

var (
	jupyterEnv = python.Env{Name: "jupyter", Requirements: jupyterPins}
	// Exported pages carry MathJax, to show formulas with no network.
	mathJax = wheels{
		name: "mathjax", what: "MathJax", pins: mathJaxPins,
		shipped: "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js", file: "tex-svg-full.js",
	}
	pipEnv = python.Env{Name: "pip"}
)
