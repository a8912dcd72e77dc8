// Command oplab is a Go notebook laboratory for neural operators.
package main

import (
	"embed"

	"github.com/oplab/oplab/kernelkit/cli"
)

// source lets cells compile on a machine that has no checkout.
//
//go:embed go.mod go.sum LICENSE kernelkit notebooks operators plotting solvers
var source embed.FS

func main() { cli.Main(source) }
