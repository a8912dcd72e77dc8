package setup

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/oplab/oplab/operators/device/disk"
)

func TestChoiceOfPlugin(t *testing.T) {
	emptyHome(t)
	file := os.Args[0]
	cpu, gpu, mac := machine{linux: true}, machine{linux: true, nvidia: true}, machine{}
	for i, step := range []struct {
		flag, env string
		on        machine
		want      string
	}{
		{"", "", cpu, "cpu"}, {"", "", gpu, "cuda"}, {"cpu", "", gpu, "cpu"}, {"cuda", file, cpu, "cuda"},
		{"cuda", "", mac, "no CUDA"}, {"absent.so", "", cpu, "absent.so is not a file"},
		{"", file, mac, file}, {"", "", cpu, "cpu"}, // The variable is not remembered,
		{file, "", mac, file}, {"", "", gpu, file}, // but the flag is.
		{"auto", "", gpu, "cuda"},
	} {
		t.Setenv("OPLAB_PLUGIN", step.env)
		choice, err := choosePlugin(step.flag, step.on)
		switch {
		case err != nil:
			wantLine(t, err, step.want)
		case choice.wheels != nil:
			if choice.wheels.name != step.want {
				t.Errorf("step %d chose %s, want %s", i, choice.wheels.name, step.want)
			}
		default:
			_, err := choice.install(t.Context(), io.Discard)
			if recorded, _ := os.ReadFile(filepath.Join(choice.dir, "plugin.path")); err != nil || string(recorded) != step.want+"\n" {
				t.Errorf("step %d recorded %q, want %s (error %v)", i, recorded, step.want, err)
			}
		}
	}
}

// localWheel makes pip see only one small wheel, and returns its checksum.
func localWheel(t *testing.T) [32]byte {
	var wheel bytes.Buffer
	zipped := zip.NewWriter(&wheel)
	err := zipped.AddFS(fstest.MapFS{
		"parts/plugin.so":           {Data: []byte("whole")},
		"tiny-1.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")},
		"tiny-1.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		"tiny-1.dist-info/RECORD":   {},
	})
	if err != nil || zipped.Close() != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tiny-1-py3-none-any.whl"), wheel.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", dir)
	return sha256.Sum256(wheel.Bytes())
}

func TestWrongChecksumIsRefusedAndAKilledInstallIsRepaired(t *testing.T) {
	dir := filepath.Join(emptyHome(t), "xla")
	pinned := func(sum [32]byte) pluginChoice {
		pins := fmt.Sprintf("tiny==1 --hash=sha256:%x", sum)
		return pluginChoice{dir: dir, wheels: &wheels{name: "cpu", pins: pins, shipped: "parts/plugin.so", file: "named.so"}}
	}
	right := pinned(localWheel(t))

	if _, err := pinned([32]byte{}).install(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "DO NOT MATCH THE HASHES") {
		t.Errorf("with a wrong checksum the error is %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "plugin.path")); err == nil {
		t.Error("a refused plugin was recorded")
	}

	if err := disk.WriteFile(filepath.Join(right.wheels.folder(dir).Path, "named.so"), []byte("wh")); err != nil {
		t.Fatal(err)
	}
	if _, err := right.install(t.Context(), io.Discard); err != nil {
		t.Fatal(err)
	}
	recorded, _ := os.ReadFile(filepath.Join(dir, "plugin.path"))
	if got, err := os.ReadFile(filepath.Join(dir, strings.TrimSpace(string(recorded)))); string(got) != "whole" {
		t.Errorf("the plugin %s holds %q (error %v)", recorded, got, err)
	}
}
