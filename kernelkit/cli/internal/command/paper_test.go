package command

import (
	"os"
	"strings"
	"testing"
)

func TestPaperWritesARecord(t *testing.T) {
	t.Chdir(t.TempDir())
	refused(t, "paper thesis-long --out p --experiment smooth-9", "smooth-1")
	refused(t, "paper thesis-long --out p --width 86", "inches")
	if _, err := os.Stat("p"); err == nil {
		t.Error("a refused command left files")
	}
	oplab(t, "paper thesis-models --out p --serif --experiment lif-2 --label tab:lif")
	table, _ := os.ReadFile("p/errors.tex")
	if text := string(table); strings.Count(text, `\boldmath`) != 1 || !strings.Contains(text, `\pm`) || !strings.Contains(text, `\label{tab:lif}`) {
		t.Error(text)
	}
	if files, _ := os.ReadDir("p"); len(files) != 3 {
		t.Errorf("it wrote %v", files)
	}
}
