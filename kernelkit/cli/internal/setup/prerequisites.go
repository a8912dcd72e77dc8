package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// checkPlatform refuses platforms for which XLA has no plugin.
func checkPlatform(system, processor string) error {
	switch platform := system + "/" + processor; platform {
	case "linux/amd64", "linux/arm64", "darwin/arm64":
		return nil
	default:
		return fmt.Errorf("XLA has no plugin for %s: use Linux on x86-64 or Arm, WSL2 on Windows, or a Mac with Apple silicon", platform)
	}
}

// toolchain is the Go that builds the kernel and the cells, as "go env" describes it.
type toolchain struct {
	Root    string `json:"GOROOT"`
	Version string `json:"GOVERSION"`
	CC      string
}

// findToolchain asks in dir, oplab's source, so that an older go switches to the version in go.mod.
func findToolchain(ctx context.Context, dir string) (toolchain, error) {
	var found toolchain
	if _, err := exec.LookPath("go"); err != nil {
		return found, errors.New("the go command is missing: install Go 1.26 or later from https://go.dev/dl and put it on PATH")
	}
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "CC")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return found, fmt.Errorf("%s: install Go 1.26 or later from https://go.dev/dl", strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	if err != nil {
		return found, errors.Join(ctx.Err(), err)
	}
	if err := json.Unmarshal(out, &found); err != nil {
		return found, fmt.Errorf("reading the output of go env: %w", err)
	}
	compiler, _, _ := strings.Cut(found.CC, " ")
	if _, err := exec.LookPath(compiler); err != nil {
		return found, fmt.Errorf("the C compiler %s is missing: run sudo apt install build-essential, or on a Mac xcode-select --install", compiler)
	}
	return found, nil
}

func (t toolchain) path() string { return filepath.Join(t.Root, "bin", "go") }

// command prepares a go command in dir, with the settings that cells are built with.
func (t toolchain) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.path(), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "CGO_ENABLED=1")
	return cmd
}
