package setup

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/operators/device/disk"
)

const gonbModule = "github.com/janpfeifer/gonb"

// toolsFolder's name includes Go's version, as gopls reads only the Go that it was built with.
func toolsFolder(compiler toolchain) (provision.Folder, error) {
	path, err := disk.Home("tools", provision.Key(toolsMod, toolsSum, fmt.Sprint(gonbPatches), compiler.Version))
	return provision.Folder{Path: path, What: "GoNB, goimports and gopls", Needs: []string{"gonb", "goimports", "gopls"}}, err
}

// installTools builds the patched GoNB, goimports and gopls, and returns their folder.
func installTools(ctx context.Context, compiler toolchain, progress io.Writer) (string, error) {
	folder, err := toolsFolder(compiler)
	if err != nil {
		return "", err
	}
	return folder.Path, folder.Ensure(ctx, progress, func() error {
		for name, text := range map[string]string{"go.mod": toolsMod, "go.sum": toolsSum} {
			if err := os.WriteFile(filepath.Join(folder.Path, name), []byte(text), 0o644); err != nil {
				return err
			}
		}
		run := func(doing string, args ...string) error {
			return folder.Run(ctx, compiler.command(ctx, folder.Path, args...), progress, doing)
		}
		if err := run("downloading GoNB", "mod", "download", gonbModule); err != nil {
			return err
		}
		original, err := compiler.command(ctx, folder.Path, "list", "-m", "-f", "{{.Dir}}", gonbModule).Output()
		if err != nil {
			return fmt.Errorf("finding GoNB's source: %w", err)
		}
		// Go refuses an overlay on the module cache, so the patches go on a copy.
		patched := filepath.Join(folder.Path, "patched")
		if err := copyPatched(patched, os.DirFS(strings.TrimSpace(string(original))), gonbPatches); err != nil {
			return err
		}
		if err := run("patching GoNB", "mod", "edit", "-replace", gonbModule+"=./patched"); err != nil {
			return err
		}
		return run("building the tools", "build", "-mod=readonly", "-buildvcs=false", "-ldflags=-s -w", "-o", "./", "tool")
	})
}
