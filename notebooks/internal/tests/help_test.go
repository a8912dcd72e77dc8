package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// cursorAnswer is the kernel's help and completion at one position, which counts UTF-16 units.
type cursorAnswer struct {
	Position int
	Help     struct {
		Status string
		Data   map[string]string
	}
	Completion struct {
		Status  string
		Matches []string
		Start   int `json:"cursor_start"`
		End     int `json:"cursor_end"`
	}
}

var halfTyped = []string{
	"", "\n\n", " ", ",", ")", "%", "% ", "! ", "%exec\nx", "%%\n%%\n%%\n%%\n%%\nx", "%%", "half, one := 1, 2", "%%\nhalf, one := 1, 2",
	"%%\nlab.", "%%\nlab.Train(", "%%\nplotting.Lines{", "lab.Train(nil, ", "%%\nfor i := range 3 {\n\n", "func f(x ", "type T struct {\n\tA ",
	"var x = math.", "import \"", "package main\nx", "%%\nx := \"α, (", "%%\n/* 𝛼 */ α, β := 𝛼.", "%%\nx := `a\n)", "!echo a\\\nb\nf(",
}

var ourName = regexp.MustCompile(`\b(?:kernelkit|lab|plotting|fractional|experiment|math|fmt)\.([A-Z]\w+)`)

func TestHelpAndCompletionAtEveryPosition(t *testing.T) {
	k := startKernel(t, installed(t).JupyterPath)
	k.run(t, "func exp() experiment.Experiment { return experiment.Smooth(1) }")
	ask := func(cell string) []cursorAnswer {
		answers := k.ask(t, "everywhere", "", cell).Everywhere
		if len(answers) != utf8.RuneCountInString(cell)+1 {
			t.Fatalf("%q got %d answers", cell, len(answers))
		}
		for _, a := range answers {
			// GoNB sends an internal error as plain text, and otherwise only the page on its special commands.
			plain := a.Help.Data["text/plain"]
			if a.Help.Status != "ok" || plain != "" && !strings.Contains(plain, "GoNB Help Page") ||
				a.Completion.Status != "ok" || a.Completion.Start < 0 || a.Completion.Start > a.Position || a.Completion.End != a.Position {
				t.Fatalf("in %q the answer is %+v", cell, a)
			}
		}
		return answers
	}
	for _, cell := range halfTyped {
		ask(cell)
	}
	for _, c := range readNotebook(t, tour).code() {
		cell := string(c.Source)
		answers := ask(cell)
		for _, match := range ourName.FindAllStringSubmatchIndex(cell, -1) {
			before, name := cell[:match[2]], cell[match[2]:match[3]]
			if strings.Contains(before[strings.LastIndex(before, "\n")+1:], "//") {
				continue
			}
			within := answers[utf8.RuneCountInString(before):][:len(name)+1]
			for _, a := range within {
				if help := a.Help.Data["text/markdown"]; !strings.Contains(help, name) {
					t.Errorf("at %d, in %s, the help is %q", a.Position, name, help)
				}
			}
			if last := within[len(name)]; !slices.Contains(last.Completion.Matches, name) {
				t.Errorf("at %d, %s completes to %q", last.Position, name, last.Completion.Matches)
			}
		}
	}

	for cell, want := range map[string]string{
		"%%\nhalf‸, one := 1, 2":                      "var half int",
		"%%\nlab.‸":                                   "Package lab",
		"%%\nlab.Train(‸":                             "func lab.Train(",
		"lab.Train(kernelkit.Context(),\n\t‸":         "func lab.Train(",
		"%%\nkernelkit.Must[int](1, ‸":                "func kernelkit.Must",
		"%%\nplotting.Lines{‸":                        "type Lines struct",
		"%%\n_ = []plotting.Series{{‸":                "type Series struct",
		"%%\nα, β, γ, δ := 1, 2, 3, math.Ab‸s(x)":     "func math.Abs",
		"%%\nexp().WithSteps(‸":                       "WithSteps(",
		"%%\nregexp.MustCompile(‸":                    "func regexp.MustCompile",
		"%%\nx := 1\nif x > 0 {\n‸\n}":                "",
		"%%\nfmt.Println(1)\n‸\nfmt.Println(2)":       "",
		"func exp() int { return 1 }\n%%\n_ = ex‸p()": "func exp() int",
	} {
		if help := k.ask(t, "inspect", "", cell).Data["text/markdown"]; !strings.Contains(help, want) || want == "" && help != "" {
			t.Errorf("the help in %q is %q, want %q", cell, help, want)
		}
	}
	for cell, want := range map[string]string{"%%\nαβγ := 1\nx := αβ‸": "αβγ", "var x = math.P‸": "Pi", "exp().With‸": "WithSteps", "%%\nplott‸": "plotting"} {
		if got := k.ask(t, "complete", "", cell).Matches; !slices.Contains(got, want) {
			t.Errorf("%q completes to %q, without %s", cell, got, want)
		}
	}
	k.run(t, "%%\nfmt.Print(exp().Name)").mustSay(t, "smooth-1")
}
