package arrays

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/kernelkit/internal/python"
)

func lowerTileBytes(t *testing.T, to int) {
	old := tileBytes
	t.Cleanup(func() { tileBytes = old })
	tileBytes = to
}

// slabOf cuts a slab out of an array in memory.
func slabOf(a Array, axis, first, count int) Array {
	entry, slab := a.dtype.size, Array{Shape: slices.Clone(a.Shape), dtype: a.dtype}
	for _, n := range a.Shape[axis+1:] {
		entry *= n
	}
	for run := range slices.Chunk(a.raw, entry*a.Shape[axis]) {
		slab.raw = append(slab.raw, run[first*entry:(first+count)*entry]...)
	}
	slab.Shape[axis] = count
	return slab
}

func isSame(a, b Array) bool {
	return a.dtype == b.dtype && slices.Equal(a.Shape, b.Shape) && (bytes.Equal(a.raw, b.raw) ||
		fmt.Sprint(a.Complex128s()) == fmt.Sprint(b.Complex128s())) // NaN has many spellings
}

// checkSlabs walks each axis in uneven slabs, two at a time.
func checkSlabs(t *testing.T, l *Lazy, want Array, random *rand.Rand) {
	var group errgroup.Group
	group.SetLimit(2)
	for axis, n := range want.Shape {
		for next := 0; next < n; {
			first, count := next, 1+random.IntN(n-next)
			next += count
			group.Go(func() error {
				got, err := l.Slab(axis, first, count)
				if err == nil && !isSame(got, slabOf(want, axis, first, count)) {
					err = fmt.Errorf("%s: %d entries from %d of axis %d differ from NumPy's", l.spec, count, first, axis)
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}

func TestSlicesStacksAndSlabsAgreeWithNumPy(t *testing.T) {
	needPython(t)
	dir := t.TempDir()
	if said, err := python.Command(t.Context(), must(readerEnv.Ensure(t.Context(), nil)), "testdata/slices.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	var cases map[string][]string
	if err := json.Unmarshal(must(os.ReadFile(dir+"/cases.json")), &cases); err != nil {
		t.Fatal(err)
	}
	wanted := must(open(t.Context(), dir+"/want.npz", nil))
	defer wanted.close()
	lowerTileBytes(t, 0)
	regroupings := 0
	for name, rests := range cases {
		f, random := must(open(t.Context(), filepath.Join(dir, name), nil)), rand.New(rand.NewPCG(1, 2))
		for n, rest := range rests {
			want := must(must(wanted.pick(fmt.Sprint(name, " ", n))).load())
			tileBytes = max(len(want.raw)/20, 16)
			m, slice, err := f.find(rest)
			l := must(newLazy(t.Context(), name+rest, must(m, err), slice))
			l.closeFile = func() {}
			if got := must(l.read(l.member, l.selection)); !isSame(got, want) || !slices.Equal(l.Shape, want.Shape) || l.DType() != want.DType() {
				t.Fatalf("%s%s: %s of %v differs from NumPy's %s of %v", name, rest, got.DType(), got.Shape, want.DType(), want.Shape)
			}
			checkSlabs(t, l, want, random)
			for _, copied := range l.copies {
				if copied != nil {
					regroupings++
				}
			}
			l.Close()
		}
		f.close()
	}
	if regroupings == 0 {
		t.Error("no case needed a temporary copy")
	}
	_, err := Read(t.Context(), dir+"/groups.h5:else*", nil)
	wantError(t, err, `"elsewhere"`, "links to v73.mat")

	t.Run("Direct", func(t *testing.T) {
		for spec, want := range map[string][3]bool{
			"large.npy": {true, true, false}, "large-f.npy": {false, false, true}, "stored.npz:large[::-1]": {true, true, false},
			"deflated.npz:large": {}, "groups.h5:chunked": {}, "groups.h5:*/data": {true, false, false}, "data.pt:x": {true, true, true},
		} {
			ctx, cancel := context.WithCancel(t.Context())
			l := must(Open(ctx, filepath.Join(dir, spec), nil))
			cancel()
			if got := [3]bool{l.Direct(0), l.Direct(1), l.Direct(2)}; got != want {
				t.Errorf("%s: got %v, want %v", spec, got, want)
			}
			if axis := slices.Index(want[:], true); axis >= 0 {
				must(l.Slab(axis, 1, 1))
			}
			l.Close()
			_, err := l.Slab(0, 0, 1)
			wantError(t, err, spec, "closed")
		}
	})
	t.Run("Ragged", func(t *testing.T) {
		l := must(Open(t.Context(), dir+"/groups.npz:mesh*/i2", nil))
		defer l.Close()
		if want := `"mesh0/i2" has 4 rows and "mesh1/i2" has 7`; l.Ragged != want {
			t.Errorf("got %q, want %q", l.Ragged, want)
		}
		_, err := Read(t.Context(), l.spec, nil)
		wantError(t, err, l.spec, `"mesh0/i2" is 4×3 and "mesh1/i2" is 7×3`)
		_, err = Open(t.Context(), dir+"/stored.npz:large*[13]", nil)
		wantError(t, err, "index 13", "2×13×11×2003")
	})
}

// savedNPZ stores float32 zeros under each name, with its shape.
func savedNPZ(t *testing.T, method uint16, shapes map[string][]int) string {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for name, shape := range shapes {
		entry := must(w.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: method}))
		must(0, writeNPY(entry, New(make([]float32, wholeBox(shape).len()), shape...)))
	}
	must(0, w.Close())
	return saved(t, "a.npz", content.String())
}

func TestBadSliceOrStack(t *testing.T) {
	const plain = "testdata/plain.npy"
	uneven := savedNPZ(t, zip.Store, map[string][]int{"a1": {2, 3}, "a2": {2, 4}, "b1": {2}, "b2": {2, 1}})
	for spec, want := range map[string]string{
		plain + "[2]":                    "index 2 is out of range for axis 0 of the shape 2×3×4",
		plain + "[..., -5]":              "index -5 is out of range for axis 2",
		plain + "[99999999999999999999]": "out of range",
		plain + "[0, 0, 0, 0]":           "too many indices: 4",
		plain + "[::0]":                  "step cannot be 0",
		plain + "[:, 0":                  "never closed",
		plain + "[[0, 1]]":               "fancy indexing",
		plain + "[0][1]":                 "one slice",
		plain + "[:, 2:1]":               "2:1 selects nothing from axis 1",
		plain + "[..., ...]":             "twice",
		plain + "[]":                     "must be an integer",
		plain + "[0,,]":                  "must be an integer",
		plain + "[1 1]":                  "must be an integer",
		plain + "[0.5]":                  "must be an integer",
		plain + "[1:2:3:4]":              "must be an integer",
		"testdata/types.npz:int8[0":      "never closed",
		"testdata/types.npz:int*":        `"int8" is int8 and "int16" is int16`,
		"testdata/edges.npz:t*":          "not numbers",
		uneven + ":a*":                   `"a1" is 2×3 and "a2" is 2×4`,
		uneven + ":b*":                   `"b1" is 2 and "b2" is 2×1`,
	} {
		_, err := Read(t.Context(), spec, nil)
		wantError(t, err, spec, want)
		_, err = Open(t.Context(), spec, nil)
		wantError(t, err, spec, want)
	}
	_, err := Read(t.Context(), uneven+":*/u[0]", nil)
	wantError(t, err, uneven, `matches "*/u"`, `"a1" (2×3)`)
	l := must(Open(t.Context(), plain, nil))
	defer l.Close()
	_, err = l.Slab(1, 2, 2)
	wantError(t, err, plain, "2×3×4", "axis 1")
}

func TestSlicedTableKeepsItsNames(t *testing.T) {
	path := saved(t, "a[0].csv", "t,u,v\n1,2,3\n4,5,6\n")
	must(0, os.WriteFile(strings.TrimSuffix(path, "[0].csv"), []byte("7\n"), 0o666))
	for rest, want := range map[string][]string{"": {"t", "u", "v"}, " [1:, ::-2]": {"v", "t"}, ":v,u [:, 1:]": {"u"}, "[:, 0]": nil, "[0]": nil} {
		if got := must(Read(t.Context(), path+rest, nil)).Columns; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", rest, got, want)
		}
	}
}

func TestFileLargerThanMemory(t *testing.T) {
	old := sizeLimit
	t.Cleanup(func() { sizeLimit = old })
	sizeLimit = func() float64 { return 100 }
	lowerTileBytes(t, 20)
	_, err := Read(t.Context(), "testdata/plain.npy", nil)
	wantError(t, err, "the limit", "take a slice")
	if got := must(must(Read(t.Context(), "testdata/plain.npy[1, :, -1]", nil)).Float64s()); !slices.Equal(got, []float64{103, 113, 123}) {
		t.Errorf("got %v", got)
	}
	for spec, want := range map[string]Summary{
		"testdata/plain.npy":              {Name: "plain", Shape: []int{2, 3, 4}, DType: "float64", Min: 0.0, Max: 123.0},
		"testdata/types.npz:int64[1, 1:]": {Name: "int64[1, 1:]", Shape: []int{2, 4}, DType: "int64", Min: int64(110), Max: int64(123)},
	} {
		if got := must(Inspect(t.Context(), spec, nil)); !reflect.DeepEqual(got, []Summary{want}) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestChecksumHoldsForAnArrayReadBySlabs(t *testing.T) {
	lowerTileBytes(t, 1<<18)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		content := must(os.ReadFile(savedNPZ(t, method, map[string][]int{"x": {3, 2, 50_000}})))
		content[bytes.LastIndex(content, []byte("PK\x01\x02"))+16] ^= 1 // the directory's checksum
		path := saved(t, "a.npz", string(content))
		_, err := Inspect(t.Context(), path, nil)
		wantError(t, err, "checksum")
		for axis := range 2 {
			l := must(Open(t.Context(), path, nil))
			for first := range l.Shape[axis] {
				if _, err = l.Slab(axis, first, 1); err != nil {
					break
				}
			}
			wantError(t, err, "checksum")
			l.Close()
		}
	}
}

func TestWriteParts(t *testing.T) {
	row, stopped := New([]float32{1.5, 2}, 1, 2), errors.New("stopped")
	for _, name := range []string{"a.npy", "a.csv"} {
		path := filepath.Join(t.TempDir(), name)
		write := func(last error, parts ...Array) error {
			return WriteParts(path, []int{3, 2}, func(add func(Array) error) error {
				for _, part := range parts {
					_ = add(part) // a failure must hold even if it is ignored
				}
				return last
			})
		}
		must(0, write(nil, row, New([]float32{3, 4, 5, 6}, 2, 2)))
		wantError(t, write(nil, row), name, "do not fill")
		wantError(t, write(nil), name, "do not fill")
		wantError(t, write(nil, row, row, row, row), name, "does not fit")
		wantError(t, write(nil, New(make([]float32, 6), 2, 3)), name, "does not fit")
		wantError(t, write(nil, row, New([]float64{3, 4}, 1, 2), row, row), name, "float64 follows")
		if err := write(stopped, row, row, row); err != stopped {
			t.Errorf("got %v", err)
		}
		a := must(Read(t.Context(), path, nil))
		if got := must(a.Float32s()); !slices.Equal(got, []float32{1.5, 2, 3, 4, 5, 6}) || !slices.Equal(a.Shape, []int{3, 2}) {
			t.Errorf("%s has %v of %v", name, got, a.Shape)
		}
	}
}
