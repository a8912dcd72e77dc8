package kernelkit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/oplab/oplab/plotting"
)

// Paper sets figures and tables for a journal. A figure gets an exact width and loses its title, as in
// [plotting.Print]. A table gets a \label, and a column headed Spread joins the one before it as mean ± spread.
//
//	kernelkit.Paper{Serif: true}.Save("curves.pdf", c.Curves())
//	kernelkit.Paper{Label: "tab:errors"}.Save("errors.tex", c.Summary())
type Paper struct {
	// Width is in inches, and 0 is plotting.OneColumn. Above 6, a table spans two columns as a table*.
	Width float64
	// Height is that of a figure, and 0 suits its content.
	Height float64
	// Serif sets a figure's text in a font like Times.
	Serif bool

	// Label is a table's \label. Empty keeps its own, or else is "tab:" and the name of the file. Several get -1, -2, ….
	Label string
	// Caption is plain text in place of a table's title and note. The note stays in a .tex file, as a comment.
	Caption string
	// Best replaces a table's own choice of what is in bold.
	Best Best
}

// widestColumn is the width in inches above which a float must span a page's two columns.
const widestColumn = 6

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// Save is the function [Save], of what [Paper.View] shows.
func (p Paper) Save(path string, item any) error {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return Save(path, p.view(item, "tab:"+notInLabel.ReplaceAllString(name, "-")))
}

// View is anything that [Show] takes, as it will be printed. A slider gives its first frame.
func (p Paper) View(item any) View { return p.view(item, "") }

func (p Paper) view(item any, label string) View {
	return func() (any, error) {
		var parts []any
		var tables []*Table
		err := walkStill(item, func(part any) error {
			switch original := part.(type) {
			case plotting.Figure:
				part = plotting.Print{Figure: original, Width: p.Width, Height: p.Height, Serif: p.Serif}
			case Table:
				table, err := p.table(original)
				if err != nil {
					return err
				}
				part, tables = table, append(tables, table)
			}
			parts = append(parts, part)
			return nil
		})
		for i, table := range tables {
			if p.Label != "" || table.Label == "" && label != "" {
				table.Label = cmp.Or(p.Label, label) + choose(len(tables) > 1, fmt.Sprint("-", i+1), "")
			}
		}
		return parts, err
	}
}

func (p Paper) table(t Table) (*Table, error) {
	if p.Best.Of != nil {
		t.Best = p.Best
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	if p.Caption != "" {
		t.Title, t.Note, t.comment = p.Caption, "", t.Note
	}
	t.wide = p.Width > widestColumn
	return new(t.spreadsJoined()), nil
}
