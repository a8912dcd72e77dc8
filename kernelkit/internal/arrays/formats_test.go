package arrays

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// needPython skips a test that cannot have its packages, except in CI.
func needPython(t *testing.T) {
	if _, err := readerEnv.Ensure(t.Context(), nil); err != nil && os.Getenv("CI") == "" {
		t.Skip("skipped, with no Python for MATLAB, HDF5 and PyTorch files:", err)
	}
}

// checkBlock compares a with the formula in testdata/make.py.
func checkBlock(t *testing.T, name string, a Array, dtype string) {
	t.Helper()
	var want []complex128
	for n := range 24 {
		x := float64(100*(n/12) + 10*(n/4%3) + n%4)
		switch {
		case dtype == "bool":
			want = append(want, complex(math.Mod(x, 2), 0))
		case strings.HasPrefix(dtype, "complex"):
			want = append(want, complex(x, -x))
		default:
			want = append(want, complex(x, 0))
		}
	}
	if a.DType() != dtype || !slices.Equal(a.Shape, []int{2, 3, 4}) || !slices.Equal(a.Complex128s(), want) {
		t.Errorf("%s: got %s %v of shape %v, want %s", name, a.DType(), a.Complex128s(), a.Shape, dtype)
	}
}

// checkFile checks the named arrays, opening the file once.
func checkFile(t *testing.T, name string, dtypes map[string]string) {
	f := must(open(t.Context(), filepath.Join("testdata", name), nil))
	defer f.close()
	for array, dtype := range dtypes {
		checkBlock(t, name+":"+array, must(must(f.pick(array)).load()), dtype)
	}
}

func TestArrayOrderAndTypes(t *testing.T) {
	all := map[string]string{}
	for _, dtype := range strings.Fields("bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 complex64 complex128") {
		all[dtype] = dtype
	}
	checkFile(t, "types.npz", all)
	checkFile(t, "plain.npy", map[string]string{"": "float64"})
	checkFile(t, "big-endian.npy", map[string]string{"": "complex64"})
	checkFile(t, "version3.npy", map[string]string{"": "float32"})
	checkFile(t, "data.safetensors", map[string]string{"x": "float32", "brain": "float32", "odd": "bool"})
	checkFile(t, "complex.safetensors", map[string]string{"z": "complex64"})
	if runtime.GOARCH == "amd64" {
		checkFile(t, "long.npz", map[string]string{"x": "float64", "z": "complex128"})
	}
	if got := must(must(Read(t.Context(), "testdata/square-fortran.npy", nil)).Float32s()); !slices.Equal(got, []float32{1, 2, 3, 4}) {
		t.Errorf("a square array in Fortran order gave %v", got)
	}
	_, err := must(Read(t.Context(), "testdata/big-endian.npy", nil)).Float64s()
	wantError(t, err, "big-endian.npy is complex64")
}

func TestArrayOrderThroughPython(t *testing.T) {
	needPython(t)
	for _, name := range []string{"v6.mat", "v7.mat", "v73.mat"} {
		checkFile(t, name, map[string]string{"x": "float64", "z": "complex128", "odd": "bool", "s.x": "float32"})
	}
	early := strings.Replace(string(must(os.ReadFile("testdata/v73.mat"))), "MATLAB 7.3", "MATLAB 7.0", 1)
	checkBlock(t, "early 7.3", must(Read(t.Context(), saved(t, "a.mat", early)+":x", nil)), "float64")
	checkFile(t, "data.h5", map[string]string{"train/x": "float32", "/alias": "float32", "z": "complex128", "odd": "bool"})
	tensors := map[string]string{"x": "float32", "view": "float32", "z": "complex128", "odd": "bool", "nested.0.x": "float32"}
	checkFile(t, "legacy.pt", tensors)
	tensors["uint16"] = "uint16"
	checkFile(t, "data.pt", tensors)
	checkFile(t, "single.pt", map[string]string{"": "float32"})
	if got := must(must(Read(t.Context(), "testdata/v7.mat:sparse", nil)).Float64s()); !slices.Equal(got, []float64{1, 2, 3, 4}) {
		t.Errorf("a sparse matrix gave %v", got)
	}
}

func TestTensorsAreReadBesideOtherObjects(t *testing.T) {
	needPython(t)
	for file, want := range map[string]string{
		"code.pt":              "x (code)",
		"checkpoint.pt":        "x (args) (history) (layer) (sparse) (eight)",
		"checkpoint-legacy.pt": "x (args) (history) (sparse)",
	} {
		checkFile(t, file, map[string]string{"x": "float32"})
		names := mapped(must(Inspect(t.Context(), "testdata/"+file, nil)), func(s Summary) string {
			if s.Error != "" {
				return "(" + s.Name + ")"
			}
			return s.Name
		})
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s lists %s, want %s", file, got, want)
		}
	}
	if os.Remove("executed") == nil {
		t.Error("code in a .pt file was run")
	}
}

func TestStructArrayFieldsAreStacked(t *testing.T) {
	needPython(t)
	for _, name := range []string{"structs-v7.mat", "structs-v73.mat"} {
		checkFile(t, name, map[string]string{"runs.x": "float64", "runs.z": "complex128", "outer.runs.x": "float64"})
		f := must(open(t.Context(), "testdata/"+name, nil))
		defer f.close()
		grid := must(must(f.pick("grid.x")).load())
		if !slices.Equal(grid.Shape, []int{2, 3, 1, 4}) {
			t.Errorf("%s: a 2×3 struct array of rows is %v", name, grid.Shape)
		}
		grid.Shape = []int{2, 3, 4}
		checkBlock(t, name, grid, "float64")
		wantError(t, must(f.pick("runs.ragged")).err, "1×2 struct array", "1×3 in another")
		wantError(t, must(f.pick("runs.note")).err, "1×2 struct array", "not an array of numbers")
	}
}

func TestWriteNPYAsNumPyDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npy")
	if err := Write(path, must(Read(t.Context(), "testdata/plain.npy", nil))); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(must(os.ReadFile(path)), must(os.ReadFile("testdata/plain.npy"))) {
		t.Error("the bytes differ from np.save's")
	}
}

func TestWrongName(t *testing.T) {
	_, err := Read(t.Context(), "testdata/edges.npz:u", nil)
	wantError(t, err, "edges.npz", `no array "u"`, `"scalar" (scalar)`, `"empty" (0×3)`, `"text" (unreadable)`)
	_, err = Read(t.Context(), "testdata/data.safetensors", nil)
	wantError(t, err, `"x" (2×3×4)`, "choose one, as in testdata/data.safetensors:brain")
}

func npyFile(descr, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}\n", descr, shape)
	return npyMagic + "\x01\x00" + string([]byte{byte(len(header)), byte(len(header) >> 8)}) + header + data
}

func half(t *testing.T, name string) string {
	data := must(os.ReadFile(filepath.Join("testdata", name)))
	return saved(t, name, string(data[:len(data)/2]))
}

func TestBadFile(t *testing.T) {
	flipped := must(os.ReadFile("testdata/edges.npz"))
	flipped[bytes.Index(flipped, New([]float64{-2.5}).raw)] ^= 1
	for spec, want := range map[string]string{
		"testdata/objects.npy":               "Python objects",
		"testdata/records.npy":               "named fields",
		"testdata/edges.npz:text":            "not numbers",
		"testdata/complex.safetensors:eight": "F8_E4M3",
		"testdata/absent.npy":                "no such file",
		"testdata":                           "folder",
		saved(t, "a.npy", npyFile("<f8", "1048576, 131072", "")):           "1024 GiB",
		saved(t, "a.npy", npyFile("<f8", "4294967296, 4294967296", "")):    "the limit",
		saved(t, "a.npy", npyFile("<f8", "1000, 10000", "")):               "cut short",
		saved(t, "a.npy", npyFile("<f8", "-1, -1", "12345678")):            "negative",
		saved(t, "a.npy", npyFile("|u1", strings.Repeat("1, ", 33), "1")):  "33 axes",
		saved(t, "a.npy", strings.Repeat(npyFile("|u1", "1,", "1"), 2)):    "bytes follow",
		saved(t, "a.npy", npyMagic+"\x02\x00\xff\xff\xff\xff"):             "header is broken",
		saved(t, "a.npy", "<html>Not found"):                               "not a NumPy file",
		saved(t, "a.safetensors", "\xff\xff\xff\x00\x00\x00\x00\x00{\"a}"): "cut short",
		saved(t, "a.npz", string(flipped)) + ":scalar":                     "checksum",
		half(t, "plain.npy"):        "cut short",
		half(t, "types.npz"):        "cut short",
		half(t, "data.pt"):          "cut short",
		half(t, "data.safetensors"): "cut short",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(t.Context(), spec, nil)
		runtime.ReadMemStats(&after)
		wantError(t, err, spec, want)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 1<<20 {
			t.Errorf("refusing %s allocated %d bytes", spec, bytes)
		}
	}
}

func TestBadFileThroughPython(t *testing.T) {
	needPython(t)
	for _, name := range []string{"v6.mat", "v7.mat", "v73.mat", "legacy.pt"} {
		path := half(t, name)
		_, err := Read(t.Context(), path+":x", nil)
		wantError(t, err, path, "cut short")
	}
	for spec, want := range map[string]string{
		"testdata/data.h5:huge": "8192 GiB",
		"testdata/v73.mat:note": "class char",
		"testdata/v7.mat:u":     `"x" (2×3×4)`,
		"testdata/code.pt:code": "needs posix.mkdir, and nothing in a file is run",
		"testdata/model.pt":     "model.state_dict()",
	} {
		_, err := Read(t.Context(), spec, nil)
		wantError(t, err, strings.Split(spec, ":")[0], want)
	}
	if os.Remove("executed") == nil {
		t.Error("code in a .pt file was run")
	}
}

func TestInspect(t *testing.T) {
	got := must(Inspect(t.Context(), "testdata/edges.npz", nil))
	want := []Summary{
		{Name: "scalar", Shape: []int{}, DType: "float64", Min: -2.5, Max: -2.5},
		{Name: "empty", Shape: []int{0, 3}, DType: "float64"},
		{Name: "text", Shape: []int{}, Error: `it holds elements of type "U4", which are not numbers`},
		{Name: "half", Shape: []int{4}, DType: "float16", Min: -65504.0, Max: 0x1p-24, NonFinite: 2},
		{Name: "large", Shape: []int{2}, DType: "int64", Min: int64(math.MinInt64), Max: int64(math.MaxInt64)},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestReadJoined(t *testing.T) {
	a := must(ReadJoined(t.Context(), []string{"testdata/square-fortran.npy", saved(t, "a.npy", npyFile("|i1", "1, 2", "\x05\xfa"))}, nil))
	if got := must(a.Float64s()); !slices.Equal(got, []float64{1, 2, 3, 4, 5, -6}) || !slices.Equal(a.Shape, []int{3, 2}) {
		t.Errorf("got %v of %v", got, a.Shape)
	}
	_, err := ReadJoined(t.Context(), []string{"testdata/plain.npy", "testdata/square-fortran.npy"}, nil)
	wantError(t, err, "plain.npy is 2×3×4", "square-fortran.npy is 2×2")
	_, err = ReadJoined(t.Context(), []string{saved(t, "a.csv", "t,f\n1,2\n"), saved(t, "b.csv", "f,t\n1,2\n")}, nil)
	wantError(t, err, "a.csv", "b.csv", "columns")
}
