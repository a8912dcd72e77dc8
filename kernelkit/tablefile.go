package kernelkit

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/operators/device/disk"
)

// Save writes the table by the extension of path: .csv (headings and rows, every
// digit, durations in seconds), .md, or .tex (a table for the booktabs package).
// In .tex, Greek letters and symbols become mathematics. pdfLaTeX prints a character
// that the document has not set up, such as a Chinese one, as its code: [U+4E2D].
func (t Table) Save(path string) error {
	write, ok := map[string]func() string{".csv": t.csv, ".md": t.markdown, ".tex": t.latex}[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return fmt.Errorf("cannot save a table as %q: end the name in .csv, .md or .tex", path)
	}
	if err := t.check(); err != nil {
		return err
	}
	if !latexLabel.MatchString(t.Label) {
		return fmt.Errorf("the table's Label is %q: LaTeX needs one of letters, digits and :_.-/, such as tab:errors", t.Label)
	}
	return disk.WriteFile(path, []byte(write()))
}

func (t Table) csv() string {
	t = t.spreadsApart()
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
	for i, line := range t.lines(cells, func(c cell) string { return c.marked("**", markdownText(c.text), "**") }) {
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

// latexSymbols pairs characters with their spelling in mathematics, which pdfLaTeX needs. None needs a package.
const latexSymbols = `α \alpha β \beta γ \gamma δ \delta ε \varepsilon ϵ \epsilon ζ \zeta η \eta θ \theta ϑ \vartheta ι \iota κ \kappa
	λ \lambda μ \mu µ \mu ν \nu ξ \xi ο o π \pi ϖ \varpi ρ \rho ϱ \varrho σ \sigma ς \varsigma τ \tau υ \upsilon φ \varphi ϕ \phi χ \chi ψ \psi ω \omega
	Γ \Gamma Δ \Delta ∆ \Delta Θ \Theta Λ \Lambda Ξ \Xi Π \Pi Σ \Sigma Υ \Upsilon Φ \Phi Ψ \Psi Ω \Omega
	∂ \partial ∇ \nabla ∫ \int ∮ \oint ∑ \sum ∏ \prod √ \surd ∞ \infty ℓ \ell ℏ \hbar ℜ \Re ℑ \Im ∅ \emptyset ∀ \forall ∃ \exists
	< < > > | | − - ‖ \| × \times ± \pm ∓ \mp · \cdot ⋅ \cdot ∘ \circ ∗ \ast ⋆ \star ⊗ \otimes ⊕ \oplus ⊙ \odot ∪ \cup ∩ \cap ∧ \wedge ∨ \vee
	≈ \approx ≠ \neq ≤ \le ≥ \ge ≪ \ll ≫ \gg ≡ \equiv ∼ \sim ≃ \simeq ≅ \cong ∝ \propto ⊥ \perp ⊤ \top ∥ \parallel ∣ \mid
	∈ \in ∉ \notin ⊂ \subset ⊆ \subseteq ⊃ \supset ⊇ \supseteq ⟨ \langle ⟩ \rangle ⌊ \lfloor ⌋ \rfloor ⌈ \lceil ⌉ \rceil ⋯ \cdots ′ ' ″ ''
	→ \to ← \gets ↔ \leftrightarrow ↑ \uparrow ↓ \downarrow ↦ \mapsto ⇒ \Rightarrow ⇐ \Leftarrow ⇔ \Leftrightarrow ✓ \surd ✗ \times
	ℝ \mathbf{R} ℂ \mathbf{C} ℕ \mathbf{N} ℤ \mathbf{Z} ℚ \mathbf{Q} 𝔼 \mathbf{E} ℱ \mathcal{F} ℒ \mathcal{L} 𝒢 \mathcal{G} 𝒩 \mathcal{N} 𝒪 \mathcal{O}`

// latexT1 pairs the Latin characters that LaTeX's default encoding lacks with their commands in the encoding T1.
const latexT1 = `« \guillemotleft » \guillemotright ‹ \guilsinglleft › \guilsinglright „ \quotedblbase ‚ \quotesinglbase Ð \DH ð \dh Þ \TH þ \th
	Đ \DJ đ \dj Ŋ \NG ŋ \ng Ą \k{A} ą \k{a} Ę \k{E} ę \k{e} Į \k{I} į \k{i} Ų \k{U} ų \k{u} Ǫ \k{O} ǫ \k{o} ˛ \k{}`

const (
	superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴴᴸᴺᵀᵅᵝᵞᵟᶿ"
	subscripts   = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨ"
)

var (
	latexAccents = map[rune]string{'\u0302': `\hat`, '\u0303': `\tilde`, '\u0304': `\bar`, '\u0305': `\bar`, '\u0307': `\dot`, '\u0308': `\ddot`, '\u20d7': `\vec`}
	// latexPiece matches a run of raised or lowered characters, or a character with its accents.
	latexPiece = regexp.MustCompile(`[` + superscripts + `]+|[` + subscripts + `]+|.\p{Mn}*`)
	latexLabel = regexp.MustCompile(`^[A-Za-z0-9:_./-]*$`)
	// latexNumber matches 1,200.5, 1.2e-3, 1.2 ± 0.1 and (1.2 ± 0.1)e-3.
	latexNumber = regexp.MustCompile(`^(\(?-?[\d,.]+(?: ± [\d,.]+)?\)?)(?:e(-?\d+))?$`)
	// foreignToLaTeX matches what pdfLaTeX may not know with no packages.
	foreignToLaTeX = regexp.MustCompile(`[^ -ž–—‘’“”†‡•…‰€™]|[ĦħĸĿŀŉŦŧ]`)
)

// latexSpellings maps characters to LaTeX, with mathematics between dollars.
var latexSpellings = sync.OnceValue(func() map[rune]string {
	spellings := map[rune]string{'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`, '[': "{[}", '*': "{*}",
		'\u2009': `\,`, '\u202f': `\,`, 'ᵀ': `$\top$`, 'ᵅ': `$\alpha$`}
	for _, r := range "&%$#_{}" {
		spellings[r] = `\` + string(r)
	}
	for i, r := range []rune("ΑΒΕΖΗΙΚΜΝΟΡΤΧ") { // Greek capitals that TeX takes from Latin
		spellings[r] = "ABEZHIKMNOPTX"[i : i+1]
	}
	for list, format := range map[string]string{latexSymbols: "$%s$", latexT1: `{\fontencoding{T1}\selectfont%s}`} {
		for pair := range slices.Chunk(strings.Fields(list), 2) {
			spellings[[]rune(pair[0])[0]] = fmt.Sprintf(format, pair[1])
		}
	}
	return spellings
})

// latexText spells s so that LaTeX prints it as it is.
func latexText(s string) string {
	spell := func(r rune) string { return cmp.Or(latexSpellings()[r], string(r)) }
	inMath := func(r rune) string {
		return strings.Trim(cmp.Or(latexSpellings()[r], spell([]rune(norm.NFKC.String(string(r)))[0])), "$")
	}
	return latexPiece.ReplaceAllStringFunc(norm.NFC.String(display.OneLine(s)), func(piece string) string {
		runes := []rune(piece)
		var parts []string
		if strings.ContainsRune(superscripts+subscripts, runes[0]) {
			for _, r := range runes {
				if parts = append(parts, inMath(r)); strings.HasPrefix(inMath(r), `\`) {
					parts = append(parts, " ") // ends the command's name
				}
			}
			return fmt.Sprintf("$%s{%s}$", choose(strings.ContainsRune(superscripts, runes[0]), "^", "_"), strings.TrimSpace(strings.Join(parts, "")))
		}
		// An accented Latin or Greek letter that text mode lacks is a symbol, such as d̂ or ᾱ.
		if marked := []rune(norm.NFD.String(piece)); len(marked) == 2 && latexAccents[marked[1]] != "" && foreignToLaTeX.MatchString(piece) {
			if base := marked[0]; unicode.IsLetter(base) && (base < unicode.MaxASCII || latexSpellings()[base] != "" && unicode.Is(unicode.Greek, base)) {
				return fmt.Sprintf("$%s{%s}$", latexAccents[marked[1]], inMath(base))
			}
		}
		for _, r := range runes {
			parts = append(parts, spell(r))
		}
		return strings.Join(parts, "")
	})
}

// latexFallbacks lets pdfLaTeX print the code of each character in body that the
// document has not set up, where it would stop. Other engines ignore these lines.
func latexFallbacks(body string) string {
	var out strings.Builder
	foreign := foreignToLaTeX.FindAllString(strings.ReplaceAll(body, "\n", ""), -1)
	slices.Sort(foreign)
	for _, c := range slices.Compact(foreign) {
		fmt.Fprintf(&out, "\\expandafter\\providecommand\\csname u8:\\detokenize{%s}\\endcsname{[%U]}%% unless the document sets it up\n", c, []rune(c)[0])
	}
	return out.String()
}

func (c cell) latex() string {
	parts := latexNumber.FindStringSubmatch(c.text)
	if !c.isNumber || parts == nil {
		return c.marked(`\textbf{`, latexText(c.text), "}")
	}
	number := strings.NewReplacer(",", "{,}", "±", `\pm`).Replace(parts[1]) + choose(parts[2] != "", ` \times 10^{`+parts[2]+"}", "")
	return c.marked(`{\boldmath`, "$"+number+"$", "}")
}

func (t Table) latex() string {
	cells, numeric := t.format()
	lines := t.lines(cells, cell.latex)

	var out strings.Builder
	if caption := strings.Trim(strings.TrimSuffix(t.Title, ".")+". "+t.Note, " "); caption != "." {
		caption = latexText(strings.TrimPrefix(caption, ". "))
		out.WriteString(`\caption`)
		if foreignToLaTeX.MatchString(caption) { // the list of tables is beyond the fallbacks' reach
			fmt.Fprintf(&out, "[{%s}]", foreignToLaTeX.ReplaceAllString(caption, "?"))
		}
		fmt.Fprintf(&out, "{%s}\n", caption)
	} else if t.Label != "" {
		out.WriteString("\\caption{}\n") // without one, the label would name the section
	}
	if t.Label != "" {
		fmt.Fprintf(&out, "\\label{%s}\n", t.Label)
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
	return fmt.Sprintf("%s\\begin{%s}\n\\centering\n%s%s\\bottomrule\n\\end{tabular}\n\\end{%[2]s}\n",
		choose(t.comment != "", "% "+display.OneLine(t.comment)+"\n", ""), choose(t.wide, "table*", "table"), latexFallbacks(out.String()), &out)
}
