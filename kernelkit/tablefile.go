package kernelkit

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/operators/device/disk"
)

// Save writes the table by the extension of path: .csv (headings and rows, every
// digit, durations in seconds), .md, or .tex (a table for the booktabs package).
func (t Table) Save(path string) error {
	write, ok := map[string]func() string{".csv": t.csv, ".md": t.markdown, ".tex": t.latex}[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return fmt.Errorf("cannot save a table as %q: end the name in .csv, .md or .tex", path)
	}
	if err := t.check(); err != nil {
		return err
	}
	return disk.WriteFile(path, []byte(write()))
}

func (t Table) csv() string {
	cells, _ := t.format()
	for i, row := range t.Rows {
		for j, value := range row {
			if d, ok := value.(time.Duration); ok {
				value = d.Seconds()
			}
			if cells[i][j].isNumber {
				cells[i][j].text = fmt.Sprint(value)
			}
		}
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(t.lines(cells, func(c cell) string { // a Builder never fails
		// A spreadsheet would run such text as a formula.
		if _, err := strconv.ParseFloat(c.text, 64); err != nil && strings.IndexAny(c.text, "=+-@\t\r") == 0 {
			return "'" + c.text
		}
		return c.text
	}))
	return out.String()
}

func markdownText(s string) string {
	var out strings.Builder
	for _, r := range display.OneLine(s) {
		if strings.ContainsRune("\\`*_[]<>|$&~#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func (t Table) markdown() string {
	if len(t.Columns) == 0 { // Markdown has no table without headings
		t.Columns = make([]string, t.width())
	}
	cells, numeric := t.format()
	var out strings.Builder
	if t.Title != "" {
		fmt.Fprintf(&out, "**%s**\n\n", markdownText(t.Title))
	}
	for i, line := range t.lines(cells, func(c cell) string { return markdownText(c.text) }) {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(line, " | "))
		if i == 0 {
			for _, right := range numeric {
				out.WriteString(choose(right, "|--:", "|---"))
			}
			out.WriteString("|\n")
		}
	}
	if t.Note != "" {
		fmt.Fprintf(&out, "\n%s\n", markdownText(t.Note))
	}
	return out.String()
}

// latexSymbols pairs characters with the names of their commands in mathematics, which pdfLaTeX needs.
const latexSymbols = `α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta κ kappa λ lambda μ mu ν nu ξ xi π pi
	ρ rho σ sigma τ tau φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Σ Sigma Φ Phi Ψ Psi Ω Omega
	∂ partial ℓ ell ‖ | × times ± pm ≈ approx ≤ le ≥ ge ∞ infty √ surd → to · cdot`

func latexEscaper() *strings.Replacer {
	pairs := []string{`\`, `\textbackslash{}`, "~", `\textasciitilde{}`, "^", `\textasciicircum{}`,
		"<", "$<$", ">", "$>$", "|", "$|$", "−", "$-$", "[", "{[}", "*", "{*}", "ᵀ", `$^\top$`}
	for _, r := range "&%$#_{}" {
		pairs = append(pairs, string(r), `\`+string(r))
	}
	for i, r := range []rune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉") {
		pairs = append(pairs, string(r), fmt.Sprintf("$%s%d$", choose(i < 10, "^", "_"), i%10))
	}
	for symbols := strings.Fields(latexSymbols); len(symbols) > 0; symbols = symbols[2:] {
		pairs = append(pairs, symbols[0], `$\`+symbols[1]+"$")
	}
	return strings.NewReplacer(pairs...)
}

func (t Table) latex() string {
	cells, numeric := t.format()
	escaper := latexEscaper()
	text := func(s string) string { return escaper.Replace(display.OneLine(s)) }
	lines := t.lines(cells, func(c cell) string {
		if _, err := strconv.ParseFloat(strings.ReplaceAll(c.text, ",", ""), 64); !c.isNumber || err != nil || strings.ContainsAny(c.text, "NI") {
			return text(c.text)
		}
		if mantissa, exponent, found := strings.Cut(c.text, "e"); found {
			return fmt.Sprintf(`$%s \times 10^{%s}$`, mantissa, exponent)
		}
		return "$" + strings.ReplaceAll(c.text, ",", "{,}") + "$"
	})

	var out strings.Builder
	out.WriteString("\\begin{table}\n\\centering\n")
	if caption := strings.Trim(strings.TrimSuffix(t.Title, ".")+". "+t.Note, " "); caption != "." {
		fmt.Fprintf(&out, "\\caption{%s}\n", text(strings.TrimPrefix(caption, ". ")))
	}
	out.WriteString(`\begin{tabular}{`)
	for _, right := range numeric {
		out.WriteString(choose(right, "r", "l"))
	}
	out.WriteString("}\n\\toprule\n")
	for i, line := range lines {
		out.WriteString(strings.Join(line, " & ") + " \\\\\n")
		if i == 0 && len(t.Columns) > 0 {
			out.WriteString("\\midrule\n")
		}
	}
	return out.String() + "\\bottomrule\n\\end{tabular}\n\\end{table}\n"
}
