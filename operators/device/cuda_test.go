package device

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryProductAsksForFullPrecision(t *testing.T) {
	const text = "dot [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>] conv [#stablehlo<precision DEFAULT>]"
	program := []byte(text)
	if askFullPrecision(program); string(program) != strings.ReplaceAll(text, "DEFAULT", "HIGHEST") {
		t.Errorf("the program became %s", program)
	}
}

func TestEqualCardsShareCompiledPrograms(t *testing.T) {
	equal := []card{{uuid: "GPU-a", name: "H100", driver: "580.1"}, {uuid: "GPU-b", name: "H100", driver: "580.1"}}
	mixed := []card{equal[0], {uuid: "GPU-b", name: "T4", driver: "580.1"}}
	for _, c := range []struct {
		cards      []card
		one, other string
		share      bool
	}{{equal, "0", "1", true}, {equal, "GPU-b", "", true}, {equal, "MIG-1", "MIG-2", false}, {mixed, "0", "1", false}, {mixed, "GPU-a", "GPU-b", false}} {
		if share := kindsInSight(c.cards, c.one) == kindsInSight(c.cards, c.other); share != c.share {
			t.Errorf("of %v, %q and %q share programs: %t", c.cards, c.one, c.other, share)
		}
	}
}

func TestAnUnusableCardIsExplained(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, c := range []struct{ answer, visible, want string }{
		{"echo 'Failed to initialize NVML'; exit 9", "0", "no NVIDIA driver answers (nvidia-smi: Failed to initialize NVML)"},
		{"echo 'GPU-a, A100, 535.1, 8.0'", "0", "the driver, 535.1, is too old"},
		{"echo 'GPU-a, V100, 580.1, 7.0'", "0", "the V100 has compute capability 7.0"},
		{"echo 'GPU-a, H100, 580.1, 9.0'", "", "hides every GPU"},
		{"echo 'GPU-a, H100, 580.1, 9.0'", "0", "busy or full"},
	} {
		if err := os.WriteFile(filepath.Join(dir, "nvidia-smi"), []byte("#!/bin/sh\n"+c.answer), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("CUDA_VISIBLE_DEVICES", c.visible)
		if said := cudaRemedy("xla_cuda13/xla_cuda_plugin.so"); !strings.Contains(said, c.want) || !strings.Contains(said, "--plugin cpu") {
			t.Errorf("want %q and the offer of the CPU, got %q", c.want, said)
		}
	}
}

func TestTheShareOfAGPUsMemoryIsASetting(t *testing.T) {
	t.Setenv("XLA_FLAGS", "")
	t.Setenv("TF_CPP_MIN_LOG_LEVEL", "3")
	t.Setenv("OPLAB_GPU_MEMORY", "0.5")
	options, err := configureCUDA("cuda.so")
	if err != nil || options["memory_fraction"] != float32(0.5) || !strings.Contains(os.Getenv("XLA_FLAGS"), "deterministic_ops=true") {
		t.Errorf("the options are %v and the flags %q: %v", options, os.Getenv("XLA_FLAGS"), err)
	}
	for _, text := range []string{"50%", "0", "2", "NaN"} {
		t.Setenv("OPLAB_GPU_MEMORY", text)
		if _, err := configureCUDA("cuda.so"); err == nil {
			t.Errorf("a share of %s was taken", text)
		}
	}
}
