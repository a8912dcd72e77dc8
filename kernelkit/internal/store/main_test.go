package store

import (
	"errors"
	"strings"
	"testing"
)

type model interface{ isModel() }

type wide struct {
	Width int
	Rate  float32
}

type recipe struct {
	Steps  uint64
	Preset string `json:"-"`
}

type settings struct {
	Name   string
	Model  model
	Alpha  float64 `json:"alpha,omitempty"`
	Recipe recipe
	Phases []recipe
	Seed   *int
	Shift  complex128
	Grid   [2]int
	Extra  map[string]float64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err, kind error, parts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v with %q", err, kind, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

func (wide) isModel()      {}
func (wide) Revision() int { return 2 }
