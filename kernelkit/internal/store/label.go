package store

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const longestLabel = 200

// Label gives an entry the user's label, or with "" removes it. Its id, its date and its files stay as they are.
func (s Store) Label(prefix, text string) (*Entry, error) {
	text = strings.TrimSpace(text)
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return nil, fmt.Errorf("the label %q must be one line of UTF-8 text, with no control characters", text)
	}
	if length := utf8.RuneCountInString(text); length > longestLabel {
		return nil, fmt.Errorf("the label has %d characters, and the limit is %d", length, longestLabel)
	}
	r, err := s.resolve(prefix)
	if err != nil {
		return nil, err
	}
	return s.relabel(r, text)
}

func (s Store) relabel(r ref, text string) (*Entry, error) {
	held, err := s.tryLock(r.id)
	if err != nil {
		return nil, err
	}
	if held == nil {
		return nil, fmt.Errorf("%s is %w by %s: label it when that has finished or stopped", r, ErrInUse, s.holder(r.id))
	}
	defer held.release()
	s.refresh(r)
	entry, err := load(r, s.path(r))
	if err != nil {
		return nil, err
	}
	w, next := Writer{store: s, key: Key{Kind: r.kind, ID: r.id}, lock: held, entry: entry}, *entry
	defer w.removeUnlisted()
	next.UserLabel = text
	if err = held.check(); err == nil {
		err = w.publish(&next, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("labelling %s: %w", r, err)
	}
	return &next, nil
}

// labelAfter is the user's label that an import leaves: the one in this store, or else the export's.
func (s Store) labelAfter(imported *Entry) string {
	own, _ := load(imported.ref(), s.path(imported.ref()))
	return cmp.Or(cmp.Or(own, imported).UserLabel, imported.UserLabel)
}
