package store

import (
	"context"
	"errors"
)

// Kept is a plain value that the store holds under a key, in one file.
type Kept[T any] struct {
	Key         Key
	Label, File string
	// Waiting is as for [Store.Lock].
	Waiting func(holder string)
}

// Look reads the value as far as it has come. It computes nothing.
func (k Kept[T]) Look(s Store) (value T, entry *Entry, err error) {
	if entry, err = s.GetFresh(k.Key); err == nil {
		err = k.read(entry, &value)
	}
	return value, entry, err
}

func (k Kept[T]) read(entry *Entry, into *T) error {
	tensors, err := entry.Read(k.File)
	if err != nil {
		return err
	}
	return Unflatten(tensors, into)
}

// Get gives the value, and computes it if the store lacks it. Compute finds in
// value what it saved before it was stopped, if anything, and may call save as it goes.
func (k Kept[T]) Get(ctx context.Context, s Store, compute func(value *T, save func() error) error) (value T, err error) {
	entry, err := s.Get(k.Key)
	if entry.Finished() || err != nil && !errors.Is(err, ErrNotFound) {
		if err == nil {
			err = k.read(entry, &value)
		}
		return value, err
	}
	w, err := s.Lock(ctx, k.Key, k.Waiting)
	if err != nil {
		return value, err
	}
	defer w.Unlock()
	if w.Entry() != nil {
		if err := k.read(w.Entry(), &value); err != nil || w.Entry().Finished() {
			return value, err
		}
	}
	commit := func(finished bool) error {
		tensors, err := Flatten(&value)
		if err == nil {
			_, err = w.Commit(Commit{Label: k.Label, Finished: finished, Files: map[string]Tensors{k.File: tensors}})
		}
		return err
	}
	if err = compute(&value, func() error { return commit(false) }); err == nil {
		err = commit(true)
	}
	return value, err
}
