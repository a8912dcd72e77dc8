package setting

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const cellSource = `package main

import "math"

const width = 8

var (
	gain  = 2.0
	other = 1
	table = []float64{1, 2}
)

type Mine struct{ Depth int }

func (m Mine) Forward(x float64) float64 {
	plot := gain * helper(x) * table[0]
	return plot
}

func helper(x float64) float64 { return math.Sin(x) * width }

func plot() int { return other }

func main() { println(Mine{Depth: 1}.Forward(1), plot()) }
`

func TestOnlyReachedCodeMovesTheKey(t *testing.T) {
	hash := func(source string) string {
		file := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
		sum, err := hashReached(file, "Mine")
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	for _, edit := range []struct {
		from, to string
		moves    bool
	}{
		{"return plot", "return -plot", true},
		{"math.Sin", "math.Cos", true},
		{"width = 8", "width = 9", true},
		{"gain  = 2.0", "gain  = 3.0", true},
		{`import "math"`, `import math "example.com/other"`, true},
		{"func main() {", "func main() { gain = 3;", true},
		{"func main() {", "func main() { copy(table[1:], []float64{3});", true},
		{"func main() {", "func main() { copy(make([]float64, 2), table);", false},
		{"func plot()", "func (*Mine) Extra() {}\nfunc plot()", true},
		{"other = 1", "other = 2", false},
		{"return other", "return -other", false},
		{"Depth: 1", "Depth: 2", false},
		{"\treturn plot", "\n\t// a comment\n\treturn   plot", false},
		{"{ return math.Sin(x) * width }", "{\n\treturn math.Sin(x) * width\n}", false},
	} {
		if moved := hash(strings.Replace(cellSource, edit.from, edit.to, 1)) != hash(cellSource); moved != edit.moves {
			t.Errorf("%q to %q: the key moved: %v", edit.from, edit.to, moved)
		}
	}
}

func TestAForeignTypeNeedsARevision(t *testing.T) {
	_, err := Canonical(struct{ Model any }{&bytes.Buffer{}})
	if err == nil || !strings.Contains(err.Error(), "func (Buffer) Revision() int") {
		t.Errorf("got %v, want advice to add a revision", err)
	}
}

func TestStandsAlone(t *testing.T) {
	const model = "package main\ntype M struct{}\nfunc (M) F() float64 { return table[0] }\nvar table = make([]float64, 1)\n"
	for rest, want := range map[string]bool{
		"func main() { println(M{}.F()) }":                       true,
		"var other int\nfunc main() { other = 1 }":               true,
		"func main() { table[0] = 2 }":                           false,
		"func main() { copy(table, []float64{2}) }":              false,
		"func fill() { table[0] = 2 }\nfunc main() { fill() }\n": false,
	} {
		file := filepath.Join(t.TempDir(), "main.go")
		must(0, os.WriteFile(file, []byte(model+rest), 0o666))
		if got := StandsAlone(file, "M"); got != want {
			t.Errorf("with %q the model stands alone: %v", rest, got)
		}
	}
}
