// Package tiles runs fused kernels for XLA's CPU plugin. Package kernels writes their
// programs; here are the vector operations, for AVX2 and AVX-512, and the threads.
package tiles
