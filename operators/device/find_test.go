package device

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestUnusablePluginsAreNamed(t *testing.T) {
	dir := t.TempDir()
	self, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	cut := filepath.Join(dir, "cut.so")
	if err := os.WriteFile(cut, self[:len(self)/3], 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OPLAB_HOME", dir)
	for plugin, want := range map[string]string{"": "no XLA plugin", cut: "cut short", cut + "x": "no such file"} {
		t.Setenv("OPLAB_PLUGIN", plugin)
		if _, err := findPlugin(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "oplab setup") {
			t.Errorf("plugin %q: got %v, want %q and the remedy", plugin, err, want)
		}
	}
}

func TestCacheIgnoresDamageAndDropsTheOldest(t *testing.T) {
	c := programCache{dir: t.TempDir()}
	old, recent := c.path([]byte("a"), nil), c.path([]byte("a"), []byte("options"))
	for _, path := range []string{old, recent} {
		if err := c.write(path, []byte("executable")); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	if err := c.trim(60); err != nil {
		t.Fatal(err)
	}
	if c.read(old) != nil || string(c.read(recent)) != "executable" {
		t.Error("trimming did not keep exactly the recent program")
	}
	if err := os.Truncate(recent, 40); err != nil {
		t.Fatal(err)
	}
	if c.read(recent) != nil {
		t.Error("a program cut short was returned")
	}
}
