// Package notebooks holds oplab's notebooks, and the tests that run them and the kernel.
package notebooks
