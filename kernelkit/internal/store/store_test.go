package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"
)

var (
	testKey = must(NewKey(Run, settings{Name: "test", Model: wide{Width: 48, Rate: 1e-3}, Alpha: 0.5}))
	sample  = Tensors{
		"/layer/w": {[]int{2, 3}, []float32{1, 2, 3, 4, 5, -0.5}},
		"loss":     {[]int{2}, []float64{math.Pi, math.Inf(1)}},
		"step":     {nil, []int64{1 << 60}},
		"rng":      {[]int{3}, []uint32{1, 2, math.MaxUint32}},
		"mask":     {[]int{3}, []bool{true, false, true}},
		"none":     {[]int{0, 4}, []float32{}},
	}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(s Store, key Key, c Commit) *Entry {
	w := must(s.Lock(context.Background(), key, nil))
	defer w.Unlock()
	return must(w.Commit(c))
}

func fileNames(dir string) (names []string) {
	for _, file := range must(os.ReadDir(dir)) {
		names = append(names, file.Name())
	}
	return names
}

func TestCommitsKeepReplaceAndDrop(t *testing.T) {
	s := Store{filepath.Join(t.TempDir(), "a störe")}
	_, err := s.Get(testKey)
	wantError(t, err, ErrNotFound)
	first := save(s, testKey, Commit{Label: "one", Info: 5, Files: map[string]Tensors{"weights": {}, "snapshot": sample, "adam": sample}})
	if first.Finished() || len(must(first.Read("weights"))) != 0 {
		t.Errorf("first commit: %+v", first)
	}
	save(s, testKey, Commit{Finished: true, Files: map[string]Tensors{"weights": sample}, Drop: []string{"adam"}})

	e := must(s.Find(testKey.ID[:3]))
	if !e.Finished() || e.Label != "one" || string(e.Info) != "5" || !e.Created.Equal(first.Created) {
		t.Errorf("second commit: %+v", e)
	}
	if got, want := fileNames(e.Dir), []string{"manifest.json", "snapshot.1.safetensors", "weights.2.safetensors"}; !slices.Equal(got, want) {
		t.Errorf("files %q, want %q", got, want)
	}
	for _, name := range e.Names() {
		if got := must(e.Read(name)); !reflect.DeepEqual(got, sample) {
			t.Errorf("%s is %v", name, got)
		}
	}
	_, err = first.Read("weights")
	wantError(t, err, ErrChanged)
	_, err = e.Read("adam")
	wantError(t, err, nil, `"adam"`, `"snapshot"`)
	_, _, err = Values[float64](sample, "rng")
	wantError(t, err, nil, "[]uint32")
}

func TestFailedCommitChangesNothing(t *testing.T) {
	s := Store{t.TempDir()}
	w := must(s.Lock(t.Context(), testKey, nil))
	defer w.Unlock()
	e := must(w.Commit(Commit{Files: map[string]Tensors{"a": sample}}))
	for want, c := range map[string]Commit{
		"NaN":             {Info: math.NaN()},
		`"../a"`:          {Files: map[string]Tensors{"../a": sample}},
		"fill shape [3]":  {Files: map[string]Tensors{"a": sample, "b": {"x": {[]int{3}, []float32{1}}}}},
		"cannot store []": {Files: map[string]Tensors{"a": {"x": {nil, []string{""}}}}},
	} {
		_, err := w.Commit(c)
		wantError(t, err, nil, want, testKey.ID)
		if now := must(s.Get(testKey)); now.Checksum != e.Checksum || now.Verify() != nil || len(fileNames(e.Dir)) != 2 {
			t.Errorf("after the failure %q the folder holds %q", want, fileNames(e.Dir))
		}
	}
}

func TestDamageIsNeverFresh(t *testing.T) {
	for _, file := range []string{manifestName, "weights.1.safetensors"} {
		for how, damage := range map[string]func(path string, data []byte) error{
			"missing": func(path string, _ []byte) error { return os.Remove(path) },
			"short":   func(path string, data []byte) error { return os.WriteFile(path, data[:len(data)/2], 0o666) },
			"altered": func(path string, data []byte) error {
				return os.WriteFile(path, bytes.Replace(data, []byte("loss"), []byte("boss"), 1), 0o666)
			},
		} {
			t.Run(file+" "+how, func(t *testing.T) {
				s := Store{t.TempDir()}
				path := filepath.Join(save(s, testKey, Commit{Label: "loss", Finished: true, Files: map[string]Tensors{"weights": sample}}).Dir, file)
				check(t, damage(path, must(os.ReadFile(path))))
				e, err := s.GetOrCompute(t.Context(), testKey, nil, nil)
				if err == nil {
					_, err = e.Read("weights")
				}
				wantError(t, err, ErrDamaged, file, "oplab runs rm "+testKey.ID)
				if list := must(s.List()); len(list) != 1 || how != "altered" && !errors.Is(list[0].Err, ErrDamaged) {
					t.Errorf("listed as %+v", list)
				}
				must(s.Remove(testKey.ID))
				_, err = s.Get(testKey)
				wantError(t, err, ErrNotFound)
			})
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	s := Store{t.TempDir()}
	check(t, os.WriteFile(filepath.Join(save(s, testKey, Commit{}).Dir, manifestName), []byte(`{"files": [], "format": 2}`), 0o666))
	_, err := s.Lock(t.Context(), testKey, nil)
	wantError(t, err, ErrNewer, "format 2", "update oplab")
}

func TestLockWaitsAndRemoveRefuses(t *testing.T) {
	s := Store{t.TempDir()}
	other := save(s, must(NewKey(Dataset, 1)), Commit{})
	w := must(s.Lock(t.Context(), testKey, func(string) { t.Error("told to wait for a free lock") }))
	must(w.Commit(Commit{}))

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var holder string
	_, err := s.Lock(ctx, testKey, func(h string) { holder = h; cancel() })
	wantError(t, err, context.Canceled)
	wantError(t, errors.New(holder), nil, fmt.Sprint("process ", os.Getpid()))

	_, err = s.Remove(other.ID, testKey.ID)
	wantError(t, err, ErrInUse, holder)
	w.Unlock()
	_, err = w.Commit(Commit{})
	wantError(t, err, nil, "released")
	if ids := must(s.Remove(other.ID, testKey.ID, other.ID)); len(ids) != 2 || len(must(s.List())) != 0 {
		t.Errorf("removed %q", ids)
	}
}

func TestAmbiguousPrefix(t *testing.T) {
	s := Store{t.TempDir()}
	for _, id := range []string{"ab00000000000000", "ab10000000000000"} {
		save(s, Key{Analysis, id, []byte("{}")}, Commit{})
	}
	_, err := s.Remove("ab")
	wantError(t, err, nil, "ab00000000000000", "more digits")
	_, err = s.Find("")
	wantError(t, err, nil, "empty")
	_, err = s.Find("c")
	wantError(t, err, ErrNotFound)
}

func TestDefault(t *testing.T) {
	t.Setenv("OPLAB_HOME", "/a")
	for value, want := range map[string]string{"": "/a/store", "/b": "/b"} {
		t.Setenv("OPLAB_STORE", value)
		if got := must(Default()).Dir; got != want {
			t.Errorf("OPLAB_STORE=%q gave %s", value, got)
		}
	}
}

func BenchmarkCommitAndRead256MB(b *testing.B) {
	s, values := Store{b.TempDir()}, make([]float32, 64<<20)
	c := Commit{Files: map[string]Tensors{"x": {"x": {[]int{len(values)}, values}}}}
	e := save(s, testKey, c)
	for name, step := range map[string]func(){"commit": func() { e = save(s, testKey, c) }, "read": func() { must(e.Read("x")) }} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(4 * len(values)))
			for b.Loop() {
				step()
			}
		})
	}
}
