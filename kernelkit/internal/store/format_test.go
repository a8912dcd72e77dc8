package store

import (
	"os"
	"reflect"
	"slices"
	"testing"
)

// testdata/format1 stands for users' stores: it is never regenerated.
func TestFormat1OpensWithoutWriting(t *testing.T) {
	s := Store{t.TempDir()}
	check(t, os.CopyFS(s.Dir, os.DirFS("testdata/format1")))
	check(t, os.Chmod(s.Dir, 0o555))
	t.Cleanup(func() { check(t, os.Chmod(s.Dir, 0o755)) })

	e := must(s.GetOrCompute(t.Context(), testKey, nil, nil))
	if e.ID != "d677d7d37bc5c831" || e.Label != "smooth-1 transformer" {
		t.Errorf("entry %+v", e)
	}
	if got := must(e.Read("weights")); !reflect.DeepEqual(got, sample) {
		t.Errorf("weights %v", got)
	}
	var stored settings
	check(t, e.DecodeSettings(&stored, wide{}))
	if key := must(NewKey(Run, stored)); key.ID != e.ID {
		t.Errorf("stored settings %+v give another id", stored)
	}
	if list := must(s.List()); len(list) != 1 || list[0].Err != nil {
		t.Errorf("listed as %+v", list)
	}
	if names := fileNames(s.Dir); !slices.Equal(names, []string{"run"}) {
		t.Errorf("reading left %q", names)
	}
}
