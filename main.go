// Command oplab is a Go notebook laboratory for neural operators.
package main

import (
	"embed"

	"github.com/oplab/oplab/kernelkit/cli"
)

// source lets cells compile, and notebooks link to the docs, on a machine that has no checkout.
//
//go:embed go.mod go.sum LICENSE README.md docs kernelkit notebooks operators plotting solvers
var source embed.FS

func main() { cli.Main(source) }
