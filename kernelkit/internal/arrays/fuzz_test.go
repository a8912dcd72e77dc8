package arrays

import (
	"bytes"
	"context"
	"io"
	"os"
	"testing"
)

// FuzzParsers checks that any bytes give an error or arrays that fill their
// shapes, and that those come back the same from .npy.
func FuzzParsers(f *testing.F) {
	for _, name := range []string{"plain.npy", "big-endian.npy", "version3.npy", "edges.npz", "long.npz", "data.safetensors"} {
		f.Add(must(os.ReadFile("testdata/" + name)))
	}
	for _, text := range []string{"Title\n\nt;f\n0;1.500\n0,5;-2,25\n", "sep=,\n,a,b\n0,\"1,5\",2\n", "# t f\n1 (2+3j)\n", "\xff\xfe1\x00\t\x002\x00"} {
		f.Add([]byte(text))
	}
	// A cancelled context keeps the fuzzer from installing or running Python.
	f.Setenv("OPLAB_HOME", f.TempDir())
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	parse := func(data []byte) []member {
		var parsed file
		if parsed.list(ctx, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil) != nil {
			return nil
		}
		return parsed.members
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, m := range parse(data) {
			a, err := m.load()
			if err != nil {
				continue
			}
			new(Summary).include(a)
			if a.Columns != nil && len(a.Columns) != a.Shape[1] {
				t.Fatalf("names %q for shape %v", a.Columns, a.Shape)
			}
			var npy bytes.Buffer
			if err := writeNPY(&npy, a); err != nil {
				t.Fatal(err)
			}
			if again := parse(npy.Bytes()); len(again) != 1 || !bytes.Equal(must(again[0].load()).raw, a.raw) {
				t.Fatalf("%d values of shape %v do not come back", a.Len(), a.Shape)
			}
		}
	})
}
