package kernelkit

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlusMinusShowsItsSpread(t *testing.T) {
	for want, v := range map[string]PlusMinus{
		"0.0123 ± 0.0004":  {0.01234, 0.00042},
		"(1.2 ± 0.3)e-4":   {1.23e-4, 3e-5},
		"(1.23 ± 0.02)e-4": {1.23e-4, 2e-6},
		"(1.0 ± 12.0)e-4":  {9.99e-5, 1.2e-3},
		"-12,346 ± 1,200":  {-12345.6, 1200},
		"0.5 ± 0.0":        {0.5, 0},
		"0 ± 0.25":         {0, 0.25},
		"0.5 ± NaN":        {0.5, math.NaN()},
	} {
		if got := (Table{Digits: 2, Rows: [][]any{{v}}}).String(); got != want {
			t.Errorf("%v reads %q, want %q", v, got, want)
		}
	}
}

func TestPaperTables(t *testing.T) {
	table := Table{Title: "Errors", Note: "One run\nfailed.", Columns: []string{"Data", "Model", "Mean", "Spread"}, Digits: 2,
		Best: Best{Of: []string{"Mean"}, Within: "Data"},
		Rows: [][]any{{"a", `50% \bf_`, 2e-4, 1e-5}, {"a", "y", 1e-4, 2e-5}, {"a", "z", math.NaN(), nil}, {"b", "x", 3e-4, nil}}}
	dir := t.TempDir()
	for _, c := range []struct {
		paper Paper
		file  string
		want  []string
	}{
		{Paper{}, "my errors.tex", []string{`\label{tab:my-errors}`, `a & 50\% \textbackslash{}bf\_ & $(2.0 \pm 0.1) \times 10^{-4}$ \\`,
			`y & {\boldmath$(1.0 \pm 0.2) \times 10^{-4}$} \\`, `z & NaN \\`, `{\boldmath$3.0 \times 10^{-4}$}`}},
		{Paper{Width: 7, Label: "tab:x", Caption: "R&D", Best: Best{Of: []string{"Mean"}, Highest: true}}, "wide.tex",
			[]string{"% One run failed.\n\\begin{table*}", "\\caption{R\\&D.}\n\\label{tab:x}", `y & $(1.0`, `x & {\boldmath`, `\end{table*}`}},
		{Paper{}, "t.md", []string{"| a | y | **(1.0 ± 0.2)e-4** |"}},
		{Paper{}, "t.csv", []string{"Data,Model,Mean,Mean spread\n", "a,y,0.0001,2e-05\n", "b,x,0.0003,\n"}},
	} {
		err := c.paper.Save(filepath.Join(dir, c.file), View(func() (any, error) { return []any{"text", table}, nil }))
		got, _ := os.ReadFile(filepath.Join(dir, c.file))
		for _, want := range c.want {
			if err != nil || !strings.Contains(string(got), want) {
				t.Errorf("%s lacks %q: %v\n%s", c.file, want, err, got)
			}
		}
	}
	if len(table.Columns) != 4 || table.Rows[0][2] != 2e-4 {
		t.Errorf("the table was changed: %v", table)
	}
	if err := (Paper{}).Save(filepath.Join(dir, "two.tex"), []any{table, table}); err != nil {
		t.Fatal(err)
	}
	if second, _ := os.ReadFile(filepath.Join(dir, "two-2.tex")); !strings.Contains(string(second), `\label{tab:two-2}`) {
		t.Errorf("the second table is\n%s", second)
	}
	for want, paper := range map[string]Paper{"LaTeX needs": {Label: `x}\input{y`}, `column "mean"`: {Best: Best{Of: []string{"mean"}}}} {
		if err := paper.Save(filepath.Join(dir, "bad.tex"), table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBestInRowsMarksTies(t *testing.T) {
	table := Table{Columns: []string{"n", "a", "b"}, Rows: [][]any{{0, 2, 1}, {0, 3, 3}}, Best: Best{Of: []string{"a", "b"}, InRows: true}}
	if got := table.html(); strings.Count(got, "<b>") != 3 || !strings.Contains(got, "<b>1</b>") {
		t.Error(got)
	}
}
