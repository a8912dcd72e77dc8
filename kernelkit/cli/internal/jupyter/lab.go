package jupyter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/operators/device/disk"
)

// Lab serves dir in JupyterLab until ctx ends or the user shuts it down.
// Flags go to JupyterLab, and override oplab's defaults.
func Lab(ctx context.Context, in *setup.Installation, dir string, flags []string, log io.Writer) error {
	support, err := unpackSupport(ctx, in)
	if err != nil {
		return err
	}
	if err := configureLab(in, support, dir); err != nil {
		return err
	}
	cmd := moduleCommand(ctx, in, log, support, "jupyterlab", flags...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "OPLAB_LAB_SOURCE="+in.Source)
	defer putOnPath(cmd)()
	if err := cmd.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab failed (%w): its messages are above", err)
	}
	return nil
}

// interfaceDefaults are those of JupyterLab's Settings menu, where the user can still change them.
var interfaceDefaults = settings{
	"@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": false},
	"@jupyterlab/docmanager-extension:plugin":     {"defaultViewers": map[string]string{"markdown": "Markdown Preview"}},
	"@jupyterlab/filebrowser-extension:browser":   {"sortNotebooksFirst": true},
	// The first Tab of a kernel, or any on a busy machine, takes longer than the usual second.
	"@jupyterlab/completer-extension:manager": {"providerTimeout": 30_000},
}

// configureLab writes oplab's defaults where JupyterLab looks for them.
func configureLab(in *setup.Installation, support, dir string) error {
	firstPage := "/lab"
	if _, err := os.Stat(filepath.Join(dir, "start.ipynb")); err == nil {
		firstPage = "/lab/tree/start.ipynb"
	}
	server := settings{
		"ServerApp": {
			"ip": "127.0.0.1", "allow_root": true, "contents_manager_class": "oplab_contents.Contents",
			// A browser outside WSL or in a sandbox cannot open a redirect file.
			"use_redirect_file": false,
			// Jupyter may start a login shell, and /etc/profile would then take oplab off the PATH.
			"terminado_settings": map[string]any{"shell_command": []string{cmp.Or(os.Getenv("SHELL"), "sh")}},
		},
		"MappingKernelManager": {"default_kernel_name": setup.KernelName},
		"LabApp": {
			"default_url": firstPage, "app_settings_dir": in.JupyterPath,
			// These three would use the network.
			"news_url": nil, "check_for_updates_class": "jupyterlab.NeverCheckForUpdate", "extension_manager": "readonly",
		},
	}
	maps.Copy(server, exportSettings(in, support))
	for name, values := range map[string]settings{"jupyter_server_config.json": server, "overrides.json": interfaceDefaults} {
		text, err := json.Marshal(values)
		if err == nil {
			err = disk.WriteFile(filepath.Join(in.JupyterPath, name), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// walkNotebooks calls visit with each file of source's notebooks folder, less its Go code.
func walkNotebooks(source fs.FS, visit func(name string, data []byte) error) error {
	notebooks, err := fs.Sub(source, "notebooks")
	if err != nil {
		return err
	}
	return fs.WalkDir(notebooks, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "internal":
			return fs.SkipDir
		case entry.IsDir() || name == "doc.go":
			return nil
		}
		data, err := fs.ReadFile(notebooks, name)
		if err != nil {
			return err
		}
		return visit(name, data)
	})
}

// CopyNotebooks copies oplab's notebooks into dir, and overwrites nothing.
func CopyNotebooks(source fs.FS, dir string) error {
	return walkNotebooks(source, func(name string, data []byte) error {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return disk.WriteFile(file, data)
	})
}

// Trust lets the saved sliders of oplab's notebooks work before any cell has run.
// A trusted notebook may run scripts in the browser, so only exact copies of ours are trusted.
func Trust(ctx context.Context, in *setup.Installation, source fs.FS, dir string) error {
	files, err := unchangedNotebooks(source, dir)
	if err != nil || len(files) == 0 {
		return err
	}
	sign := command(ctx, in, nil, append([]string{"-m", "nbformat.sign"}, files...)...)
	return provision.Run(ctx, sign, io.Discard, "trusting the notebooks")
}

func unchangedNotebooks(source fs.FS, dir string) (files []string, err error) {
	err = walkNotebooks(source, func(name string, ours []byte) error {
		file := filepath.Join(dir, name)
		if theirs, _ := os.ReadFile(file); path.Ext(name) == ".ipynb" && bytes.Equal(ours, theirs) {
			files = append(files, file)
		}
		return nil
	})
	return files, err
}
