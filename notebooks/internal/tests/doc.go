// Package tests runs the notebooks, the kernel and JupyterLab as a user would.
// It lies here to be out of a reader's sight, and works in the notebooks' folder.
package tests
