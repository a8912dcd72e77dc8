// Package disk finds oplab's home, and replaces files whole. It links no XLA.
package disk

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home joins parts under oplab's home: OPLAB_HOME, else oplab in XDG_DATA_HOME,
// else ~/.local/share/oplab. It is a data folder, not a cache, because trained
// runs are users' work.
func Home(parts ...string) (string, error) {
	dir := os.Getenv("OPLAB_HOME")
	if data := os.Getenv("XDG_DATA_HOME"); dir == "" && data != "" {
		dir = filepath.Join(data, "oplab")
	}
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("no folder for oplab's files (%w): set OPLAB_HOME", err)
		}
		dir = filepath.Join(user, ".local", "share", "oplab")
	}
	return filepath.Abs(filepath.Join(dir, filepath.Join(parts...)))
}
