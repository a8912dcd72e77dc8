package tests

import (
	"regexp"
	"strings"
	"testing"
)

var styles = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func TestErrorsShowTheCellsLineAndWhatToWrite(t *testing.T) {
	k := startKernel(t, installed(t).JupyterPath)
	k.run(t, "// at is cell 1.\nfunc at(x []float64, i int) float64 {\n\treturn x[i]\n}\n%%\nearlier := 1\n_ = earlier")
	for _, c := range []struct {
		cell string
		want []string
	}{
		{"// f is wrong.\nfunc f() string {\n\treturn \"α\" + wrong\n}", []string{
			"Cell [2], line 3: undefined: wrong\n   3 | return \"α\" + wrong\n     |              ^^^^^\n"}},
		{"var   z   float64 = \"text\"", []string{"line 1: cannot use", "\n     |                     ^"}},
		{"%%\nfmt.Println(at(nil, 3))", []string{
			"panic: runtime error: index out of range", "Cell [1], line 3, in at:\n   3 | return x[i]\n", "Called from cell [4], line 2:"}},
		{"%%\nmat.NewDense(2, 2, []float64{1})", []string{"dimension mismatch", "In mat.NewDense", "   2 | mat.NewDense"}},
		{"%%\nt := 2.0\nfmt.Println(t^2)", []string{"Hint: Write math.Pow(x, y)"}},
		{"%%\nt := 2.0\nfmt.Println(t**2)", []string{"Hint: Write math.Pow(x, y)"}},
		{"%%\nfmt.Println(math.pow(2, 3))", []string{"Hint: Write math.Pow:"}},
		{"%%\nlab.train(nil, experiment.Smooth(1))", []string{"Hint: Write lab.Train:"}},
		{"%%\n_ = operators.transformer{}", []string{"Hint: Write operators.Transformer:"}},
		{"%%\n_ = plotting.Lines{title: \"\"}", []string{"Hint: Write Title:"}},
		{"%%\n_ = plotting.Linspcae", []string{"Did you mean plotting.Linspace?"}},
		{"%%\nn, x := 2, 0.5\nfmt.Println(n * x)", []string{"write float64(n)"}},
		{"%%\ncount := 2\nfmt.Println(math.Sqrt(count))", []string{"write float64(count)"}},
		{"%%\nunused := 1", []string{"_ = unused"}},
		{"%%\nfmt.Println(earlier)", []string{"earlier ended with cell [1]"}},
		{"fmt.Println(1)", []string{"Hint: Put a line with %% above"}},
		{"%%\nrun := kernelkit.Must(lab.Train(kernelkit.Context(), exp()))\nkernelkit.Show(run)", []string{"undefined: exp", "Run All Above"}},
		{"%%\n_ = f()", []string{"Cell [2] declares f, but it did not compile"}},
		{"%%\nif true {\n\tfmt.Println(1)", []string{"line 3:", "never closed"}},
		{"%%\nfor x in range(3):", []string{"for i := range n"}},
		{"var early = at(nil, 0)", []string{"%rm NAME"}},
	} {
		result := k.ask(t, "execute", "", c.cell).Cells[0]
		result.Text = styles.ReplaceAllString(result.Text, "")
		for _, want := range c.want {
			result.mustSay(t, want)
		}
		complaints := len(regexp.MustCompile(`(?m)^Cell \[`).FindAllString(result.Text, -1))
		if result.Status != "error" || complaints > 1 || regexp.MustCompile(`main\.go|gonb_`).MatchString(result.Text) {
			t.Errorf("%q ended as %s, and should make one complaint with no temporary path:\n%s", c.cell, result.Status, result.Text)
		}
	}
	k.run(t, "%rm early")

	t.Run("what compiles but misleads gets one warning", func(t *testing.T) {
		k.run(t, "func thousand() int { return 10^3 }").mustSay(t, "math.Pow")
		if text := k.run(t, "%%\nfmt.Print(thousand())").Text; text != "9" {
			t.Errorf("a later cell printed %q", text)
		}
		k.run(t, "%%\nfigure := plotting.Lines{}\nfigure.Save(\"a.jpg\")").mustSay(t, `kernelkit.Save("a.jpg", figure)`)
	})

	t.Run("a line that only looks like a crash is printed", func(t *testing.T) {
		if text := k.run(t, "%%\nfmt.Fprint(os.Stderr, \"one\\npanic: two\\nthree\")").Text; !strings.Contains(text, "one\npanic: two\nthree") {
			t.Errorf("the cell printed %q", text)
		}
	})
}
