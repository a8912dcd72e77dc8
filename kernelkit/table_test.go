package kernelkit

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTableFiles(t *testing.T) {
	table := Table{Title: "Errors", Note: "50% of runs", Columns: []string{"α_name", "error", "size", "time"}, Rows: [][]any{
		{"=1+1", 6.8123456e-4, 660814, 1500 * time.Millisecond},
		{"a|b, \"c\"\n<d>", float32(-0.1), nil, 90 * time.Second},
	}}
	for extension, want := range map[string]string{
		".csv": "α_name,error,size,time\n'=1+1,0.00068123456,660814,1.5\n\"a|b, \"\"c\"\"\n<d>\",-0.1,,90\n",
		".md": `**Errors**

| α\_name | error | size | time |
|---|--:|--:|--:|
| =1+1 | 6.81e-4 | 660,814 | 1.5 s |
| a\|b, "c" \<d\> | -1.00e-1 |  | 1 min 30 s |

50% of runs
`,
		".tex": `\begin{table}
\centering
\caption{Errors. 50\% of runs}
\begin{tabular}{lrrr}
\toprule
$\alpha$\_name & error & size & time \\
\midrule
=1+1 & $6.81 \times 10^{-4}$ & $660{,}814$ & 1.5 s \\
a$|$b, "c" $<$d$>$ & $-1.00 \times 10^{-1}$ &  & 1 min 30 s \\
\bottomrule
\end{tabular}
\end{table}
`,
	} {
		path := filepath.Join(t.TempDir(), "table"+extension)
		if err := table.Save(path); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		wantText(t, string(got), want)
	}
}

func TestLaTeXSpellsSymbols(t *testing.T) {
	for text, want := range map[string]string{
		"x⁻¹ ≠ ∇u":       `x$^{-1}$ $\neq$ $\nabla$u`,
		"uₙ₊₁ Aᵀ tᵅⁿ":    `u$_{n+1}$ A$^{\top}$ t$^{\alpha n}$`,
		"d̂ ᾱ û é":       `$\hat{d}$ $\bar{\alpha}$ û é`,
		`\input{a}$x^2$`: `\textbackslash{}input\{a\}\$x\textasciicircum{}2\$`,
	} {
		wantText(t, latexText(text), want)
	}
	wantParts(t, Table{Rows: [][]any{{"中"}}}.latex(), `\detokenize{中}\endcsname{[U+4E2D]}`, "\n中 \\\\\n")
}

func TestLaTeXCompiles(t *testing.T) {
	if exec.Command("kpsewhich", "booktabs.sty").Run() != nil {
		t.Skip("skipped, with no LaTeX that has booktabs")
	}
	table := Table{Title: "x⁻¹ ≠ ∇u, d̂ [中] «ą»"}
	table.Add(superscripts + subscripts + "ℝℱ𝒪𝔼✓✗ 误差 🙂 ²̂ $̂ ≠̂")
	// Latin, accents, Greek and Cyrillic; then punctuation, arrows and mathematics.
	for _, block := range [][2]rune{{0, 0x500}, {0x1e00, 0x2320}, {0x27e0, 0x2800}} {
		for start := block[0]; start < block[1]; start += 32 {
			var line strings.Builder
			for r := range rune(32) {
				line.WriteString(string(start+r) + " ")
			}
			table.Add(line.String())
		}
	}
	dir := t.TempDir()
	if err := table.Save(filepath.Join(dir, "table.tex")); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second run reads the list of tables
		cmd := exec.CommandContext(t.Context(), "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode",
			`\documentclass{article}\usepackage{booktabs}\begin{document}\listoftables\input{table}\end{document}`)
		cmd.Dir = dir
		if log, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
	}
}

func TestColumnsShareANotation(t *testing.T) {
	for want, column := range map[string][]any{
		"0.10 0.25 1.00":       {0.1, 0.25, 1.0},
		"0.1 0.2":              {float32(0.1), float32(0.2)},
		"0.333 10.0 12,346 0":  {1.0 / 3, 9.9996, 12345.6, 0.0},
		"1.00e-5 2.00e0 0 NaN": {1e-5, 2.0, 0.0, math.NaN()},
		"9,000 -100,000 true":  {9000, -100000, true},
	} {
		var table Table
		for _, value := range column {
			table.Add(value)
		}
		wantText(t, strings.Join(strings.Fields(table.String()), " "), want)
	}
}

func TestLongTableIsShortenedOnlyOnScreen(t *testing.T) {
	var table Table
	for i := range 1000 {
		table.Add(i)
	}
	wantParts(t, strings.Join(strings.Fields(table.String()), " "), " 99 … 800 more rows 900 ")
	wantParts(t, table.csv(), "\n500\n")
}

func TestRaggedTableIsRefused(t *testing.T) {
	wantParts(t, fmt.Sprint(Table{Columns: []string{"a", "b"}, Rows: [][]any{{1}}}.Save("t.csv")), "Rows[0]", "1 cells for 2 columns")
}
