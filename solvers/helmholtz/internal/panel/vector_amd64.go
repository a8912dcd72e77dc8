//go:build !purego

package panel

import "golang.org/x/sys/cpu"

// vector says whether the functions below may be called.
var vector = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func updateVector(c, b *float64, stride, width int, a *float64, depth int)

//go:noescape
func multipliersVector(a, u *float64, stride int, scale *float64, depth int)

//go:noescape
func complexMultipliersVector(a, u *float64, stride int, scale *float64, depth int)

//go:noescape
func addVector(dst *float64, dstStride int, src *float64, srcStride, rows, width int)

//go:noescape
func dotVector(out *[2][Height]float64, u *float64, stride int, x, y *float64, width int)
