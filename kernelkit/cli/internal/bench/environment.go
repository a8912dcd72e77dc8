package bench

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"

	"github.com/oplab/oplab/kernelkit/internal/python"
	"github.com/oplab/oplab/kernelkit/internal/tunables"
	"github.com/oplab/oplab/operators/device/disk"
)

//go:embed peers/*.py
var scripts embed.FS

// environment is a private Python that holds a kind's peers.
type environment struct {
	python.Env
	onGPU string // further requirements on a machine with an NVIDIA GPU
}

var (
	solverPeers = environment{Env: python.Env{
		Name:         "bench-solvers",
		Requirements: "numpy==2.4.6\nscipy==1.17.1\npycaputo==0.10.3\n",
	}}
	networkPeers = environment{Env: python.Env{
		Name: "bench-networks",
		Requirements: "numpy==2.4.6\nscipy==1.17.1\ntorch==2.13.0\njax==0.10.2\njaxlib==0.10.2\n" +
			"neuraloperator==2.0.0\ntensorly==0.10.0\ntensorly-torch==0.5.0\nopt-einsum==3.4.0\n",
	}, onGPU: "jax[cuda13]==0.10.2\n"}
)

// command installs the environment if need be, and returns the command line that
// runs a script in it, with the user's own Python packages out of reach.
func (e environment) command(ctx context.Context, progress io.Writer, script string) ([]string, error) {
	if _, err := exec.LookPath("nvidia-smi"); err == nil {
		e.Requirements += e.onGPU
	}
	interpreter, err := e.Ensure(ctx, progress)
	return []string{interpreter, "-E", "-s", script}, err
}

// unpackScripts copies peers/ to a new temporary folder.
func unpackScripts() (string, error) {
	peers, err := fs.Sub(scripts, "peers")
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "oplab-peers-")
	if err != nil {
		return "", err
	}
	return folder, os.CopyFS(folder, peers)
}

// sharedVariables is the process environment of every side of a row.
func sharedVariables(threads int) ([]string, error) {
	torchCache, err := disk.Home("bench", "torch")
	if err != nil {
		return nil, err
	}
	jaxCache, err := disk.Home("bench", "jax")
	if err != nil {
		return nil, err
	}
	variables := append(os.Environ(),
		"TORCHINDUCTOR_CACHE_DIR="+torchCache,
		"JAX_COMPILATION_CACHE_DIR="+jaxCache,
		"XLA_PYTHON_CLIENT_PREALLOCATE=false", // the sides share a GPU
	)
	for name, value := range tunables.Environment(os.Getenv) { // the allocator setting that training has
		variables = append(variables, name+"="+value)
	}
	for _, name := range []string{"GOMAXPROCS", "OPLAB_THREADS", "PJRT_NPROC", "NPROC", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"} {
		variables = append(variables, name+"="+strconv.Itoa(threads))
	}
	return variables, nil
}
