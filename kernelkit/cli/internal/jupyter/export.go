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
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/operators/device/disk"
)

// Page is one page of a static site.
type Page struct {
	// Source is a notebook or a Markdown file. It is empty for the index of chosen notebooks.
	Source string `json:"source"`
	// Name is the path that the source has, or would have, in oplab's repository. Links go by it.
	Name string `json:"name"`
	// Page is its path in the site.
	Page string `json:"page"`
}

const (
	courseIndex = "notebooks/README.md"
	// The template has these two too.
	generatorMark = `content="oplab export"`
	siteMathJax   = "mathjax-3.2.2.js"
)

func newPage(source, name string) Page {
	page := strings.TrimSuffix(strings.TrimPrefix(name, "notebooks/"), path.Ext(name)) + ".html"
	if name == courseIndex {
		page = "index.html"
	}
	return Page{source, name, page}
}

// planSite lists the pages for the notebooks named, or for all of oplab's, with the index and the documents.
func planSite(source string, notebooks []string) ([]Page, error) {
	var course, documents []Page
	for _, root := range []string{"notebooks", "docs", "README.md"} {
		err := fs.WalkDir(os.DirFS(source), root, func(name string, entry fs.DirEntry, err error) error {
			switch page := newPage(filepath.Join(source, name), name); {
			case err != nil:
				return err
			case entry.IsDir() && (entry.Name()[0] == '.' || name == "notebooks/internal"):
				return fs.SkipDir
			case path.Ext(name) == ".ipynb" || name == courseIndex:
				course = append(course, page)
			case path.Ext(name) == ".md" && root != "notebooks":
				documents = append(documents, page)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	pages := course
	if len(notebooks) > 0 {
		chosen, err := chosenPages(notebooks, course)
		if err != nil {
			return nil, err
		}
		pages = append(chosen, newPage("", courseIndex))
	}
	pages = append(pages, documents...)
	for i, page := range pages {
		if j := slices.IndexFunc(pages[:i], func(other Page) bool { return strings.EqualFold(other.Page, page.Page) }); j >= 0 {
			return nil, fmt.Errorf("%s and %s would both be the page %s: rename one", pages[j].Source, cmp.Or(page.Source, "the index"), page.Page)
		}
	}
	return pages, nil
}

// chosenPages gives a copy of one of the course's notebooks that one's place, and others their paths from a common folder.
func chosenPages(notebooks []string, course []Page) (pages []Page, err error) {
	files, common := make([]string, len(notebooks)), ""
	for i, notebook := range notebooks {
		if files[i], err = filepath.Abs(notebook); err != nil {
			return nil, err
		}
		for common = cmp.Or(common, filepath.Dir(files[i])); !strings.HasPrefix(files[i], strings.TrimSuffix(common, "/")+"/"); {
			common = filepath.Dir(common)
		}
	}
	for i, file := range files {
		name := path.Join("notebooks", strings.TrimPrefix(file, common))
		if j := slices.IndexFunc(course, func(p Page) bool { return strings.HasSuffix(file, strings.TrimPrefix(p.Name, "notebooks")) }); j >= 0 {
			name = course[j].Name
		}
		if !slices.Contains(files[:i], file) {
			pages = append(pages, newPage(file, name))
		}
	}
	return pages, nil
}

// Export writes a static site in dir: the notebooks named, or all of oplab's, as they were saved.
// It replaces only pages of an earlier export, and writes nothing unless every page can be made.
func Export(ctx context.Context, in *setup.Installation, notebooks []string, dir string, progress io.Writer) ([]Page, error) {
	pages, err := planSite(in.Source, notebooks)
	if err != nil {
		return nil, err
	}
	mathJax, err := os.ReadFile(in.MathJax)
	if err != nil {
		return nil, err
	}
	marks := map[string][]byte{siteMathJax: mathJax}
	for _, page := range pages {
		marks[page.Page] = []byte(generatorMark)
	}
	for name, mark := range marks {
		old, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil && !bytes.Contains(old, mark) {
			return nil, fmt.Errorf("%s is not from an earlier export, and would be overwritten: move it, or choose another --out", filepath.Join(dir, name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	draft, err := os.MkdirTemp("", "oplab-site")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	if err := convert(ctx, in, pages, draft, progress); err != nil {
		return nil, err
	}
	for _, page := range pages {
		html, err := os.ReadFile(filepath.Join(draft, page.Page))
		if err == nil {
			err = disk.WriteFile(filepath.Join(dir, page.Page), html)
		}
		if err != nil {
			return nil, err
		}
	}
	return pages, disk.WriteFile(filepath.Join(dir, siteMathJax), mathJax)
}

func convert(ctx context.Context, in *setup.Installation, pages []Page, dir string, progress io.Writer) error {
	support, err := unpackSupport(ctx, in)
	if err != nil {
		return err
	}
	config, configErr := json.Marshal(exportSettings(in, support))
	plan, planErr := json.Marshal(pages)
	if err := errors.Join(configErr, planErr); err != nil {
		return err
	}
	cmd := moduleCommand(ctx, in, progress, support, "oplab_site", string(config), dir)
	cmd.Stdin = bytes.NewReader(plan)
	if err := cmd.Run(); err != nil {
		return cmp.Or(ctx.Err(), errors.New("the export failed, and wrote nothing: its messages are above"))
	}
	return nil
}
