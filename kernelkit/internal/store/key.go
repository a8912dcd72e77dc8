package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/setting"
)

const idDigits = 16

// Key identifies an entry by what made it.
type Key struct {
	Kind     Kind
	ID       string          // the first 16 hex digits of SHA-256(kind, newline, settings)
	Settings json.RawMessage // from [setting.Canonical]
}

// NewKey returns the key of a kind of entry with these settings.
func NewKey(kind Kind, settings any) (Key, error) {
	canonical, err := setting.Canonical(settings)
	if err != nil {
		return Key{}, err
	}
	key := Key{kind, idOf(kind, canonical), canonical}
	return key, key.check()
}

func idOf(kind Kind, canonical []byte) string {
	sum := sha256.Sum256(append([]byte(kind+"\n"), canonical...))
	return hex.EncodeToString(sum[:])[:idDigits]
}

func (k Key) check() error {
	if !slices.Contains(kinds, k.Kind) || !isID(k.ID) {
		return fmt.Errorf("no entry can have kind %q and id %q: the kinds are %q, and keys come from NewKey", k.Kind, k.ID, kinds)
	}
	return nil
}

func isID(s string) bool { return len(s) == idDigits && strings.Trim(s, "0123456789abcdef") == "" }
