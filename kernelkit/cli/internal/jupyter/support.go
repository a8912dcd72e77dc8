package jupyter

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/kernelkit/internal/provision"
)

// support is what Jupyter loads of ours: Python modules, and nbconvert's template.
//
//go:embed support/*.py support/templates
var support embed.FS

// unpackSupport copies support into the home, and returns its folder.
func unpackSupport(ctx context.Context, in *setup.Installation) (string, error) {
	files, err := fs.Sub(support, "support")
	if err != nil {
		return "", err
	}
	key, err := setup.TreeKey(files)
	if err != nil {
		return "", err
	}
	folder := provision.Folder{Path: filepath.Join(in.Home, "jupyter", "support", key), What: "oplab's additions to Jupyter"}
	return folder.Path, folder.Ensure(ctx, io.Discard, func() error { return os.CopyFS(folder.Path, files) })
}

// moduleCommand prepares "python -m module args", with the modules of support at hand.
func moduleCommand(ctx context.Context, in *setup.Installation, log io.Writer, support, module string, args ...string) *exec.Cmd {
	const start = `import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)`
	return command(ctx, in, log, append([]string{"-c", start, support, module}, args...)...)
}

type settings = map[string]map[string]any

// exportSettings make nbconvert's HTML a handout that needs no network.
func exportSettings(in *setup.Installation, support string) settings {
	return settings{
		"HTMLExporter": {
			"template_name": "handout", "extra_template_basedirs": []string{filepath.Join(support, "templates")},
			"extra_template_paths": []string{filepath.Dir(in.MathJax)}, "embed_images": true,
			"filters": map[string]string{"clean_html": "oplab_sanitize.clean_html"},
		},
		// These would inherit the template.
		"SlidesExporter": {"template_name": "reveal"},
		"WebPDFExporter": {"template_name": "webpdf"},
	}
}
