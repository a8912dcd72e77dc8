package plotting

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMissingGlyphIsNamedOnce(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = log
	sans().glyphs.Clear()

	figure := Lines{Title: "误差 误 x⁻¹ ≠ ∇u\tα", Series: []Series{{Y: []float64{1, 2}}}}
	for _, format := range []string{"svg", "pdf"} {
		if err := Write(io.Discard, figure, format); err != nil {
			t.Fatal(err)
		}
	}
	said, _ := os.ReadFile(log.Name())
	lines := strings.Split(strings.TrimSpace(string(said)), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "U+8BEF '误'") || !strings.Contains(lines[1], "U+5DEE '差'") {
		t.Errorf("standard error has %q, want a line for each of 误 and 差", said)
	}
}
