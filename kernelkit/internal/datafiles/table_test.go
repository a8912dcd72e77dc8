package datafiles

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

func TestLargeFilesGiveTheSameDataAndMustNotChange(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("OPLAB_HOME", t.TempDir())
	const samples, nodes = 40, 3000
	first, last := make([]float32, samples*nodes), make([]float32, samples*nodes)
	for at := range first {
		first[at], last[at%nodes*samples+at/nodes] = float32(at+1), float32(at+1)
	}
	write := func(name string, a arrays.Array) {
		if err := arrays.Write(name, a); err != nil {
			t.Fatal(err)
		}
	}
	write("first.npy", arrays.New(first, samples, nodes))
	write("last.npy", arrays.New(last, nodes, samples))
	files := Files{Inputs: []string{"first.npy"}, Targets: []string{"last.npy"}, InputLayout: "nx", TargetLayout: "xn"}
	held, err := FromFiles(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	defer func(was int) { heldValues = was }(heldValues)
	heldValues = 0
	far, err := FromFiles(t.Context(), files)
	if err != nil || far.Digest != held.Digest {
		t.Fatalf("the digests are %s and %s (%v)", far.Digest, held.Digest, err)
	}
	data, err := far.Generate(t.Context(), nil)
	if err != nil || data.Train.Len() != 32 || !slices.Equal(data.Train.Inputs.Values, data.Train.Targets.Values) {
		t.Fatalf("got %v (%v)", data, err)
	}
	if again, err := FromData(data); err != nil || again.Digest != held.Digest {
		t.Errorf("the same samples in memory have the digest %s (%v)", again.Digest, err)
	}

	file, err := os.OpenFile("first.npy", os.O_WRONLY, 0)
	if err == nil {
		_, err = file.WriteAt([]byte{1}, 1000)
	}
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	if _, err := far.Generate(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "first.npy has changed") {
		t.Errorf("got %v", err)
	}
}
