package device

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gomlx/go-xla/pkg/pjrt"
)

func isCUDA(plugin string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(plugin)), "cuda")
}

// configureCUDA sets the environment that a CUDA plugin reads as it loads, and gives its client's options.
func configureCUDA(plugin string) (pjrt.NamedValuesMap, error) {
	// Cells and kernels share the card, so memory is taken as it is needed, up to this share.
	share := 0.95
	if text := os.Getenv("OPLAB_GPU_MEMORY"); text != "" {
		var err error
		if share, err = strconv.ParseFloat(text, 32); err != nil || !(share > 0 && share <= 1) {
			return nil, fmt.Errorf("OPLAB_GPU_MEMORY is %q: it is the share of a GPU's memory that a process may take, above 0 and at most 1", text)
		}
	}
	// GoMLX silences XLA with level 3, but only XLA's errors say why a card cannot be used.
	const logLevel = "TF_CPP_MIN_LOG_LEVEL"
	if os.Getenv(logLevel) == "3" {
		if err := os.Setenv(logLevel, "2"); err != nil {
			return nil, err
		}
	}
	// Sums by atomic additions, and algorithms picked by timing, would give a resumed run other bits.
	err := cmp.Or(addFlag("--xla_gpu_deterministic_ops", "true"), pointAtCUDA(plugin))
	return pjrt.NamedValuesMap{"preallocate": false, "memory_fraction": float32(share)}, err
}

// pointAtCUDA tells XLA where NVIDIA's wheels keep ptxas and libdevice.
func pointAtCUDA(plugin string) error {
	for _, toolkit := range []string{"cuda_nvcc", "cu13"} {
		dir := filepath.Join(filepath.Dir(plugin), "..", "..", "nvidia", toolkit)
		if _, err := os.Stat(dir); err == nil {
			return addFlag("--xla_gpu_cuda_data_dir", `"`+dir+`"`)
		}
	}
	return nil
}

// askFullPrecision changes a StableHLO text so that every product and convolution, real or complex, is done in
// full float32. A GPU's default is TF32, with errors of 1e-3. GoMLX's own option covers real products on x86-64 alone.
func askFullPrecision(program []byte) {
	const usual, full = "#stablehlo<precision DEFAULT>", "#stablehlo<precision HIGHEST>" // of one length
	for at := bytes.Index(program, []byte(usual)); at >= 0; at = bytes.Index(program, []byte(usual)) {
		program = program[at+copy(program[at:], full):]
	}
}

// card is a GPU as nvidia-smi lists it. A capability of 0 is unknown.
type card struct {
	uuid, name, driver string
	capability         float64
}

// listCards asks nvidia-smi. Its error has what that said.
func listCards() (cards []card, err error) {
	query := func(fields string) ([]byte, error) {
		return exec.Command("nvidia-smi", "--query-gpu="+fields, "--format=csv,noheader").CombinedOutput()
	}
	out, err := query("uuid,name,driver_version,compute_cap")
	if err != nil { // drivers before 510 do not know the last field
		out, err = query("uuid,name,driver_version")
	}
	if err != nil {
		said, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		return nil, fmt.Errorf("%s", cmp.Or(said, err.Error()))
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Split(strings.TrimSpace(line), ", "); len(fields) >= 3 {
			c := card{uuid: fields[0], name: fields[1], driver: fields[2]}
			if len(fields) > 3 {
				c.capability, _ = strconv.ParseFloat(fields[3], 64)
			}
			cards = append(cards, c)
		}
	}
	return cards, nil
}

// kindsInSight is what a compiled program depends on: equal cards share it, whichever of them is visible. Unequal
// ones are told apart by the variable, unless it names them by UUID, since CUDA and nvidia-smi may number them differently.
func kindsInSight(cards []card, visible string) string {
	kinds := func(cards []card) (kinds []string) {
		for _, c := range cards {
			kinds = append(kinds, c.name+" "+c.driver)
		}
		return slices.Compact(kinds)
	}
	var named []card
	ids := strings.Split(visible, ",")
	for _, id := range ids {
		if at := slices.IndexFunc(cards, func(c card) bool { return c.uuid == id }); at >= 0 {
			named = append(named, cards[at])
		}
	}
	switch all := kinds(cards); {
	case len(named) == len(ids):
		return fmt.Sprint(kinds(named))
	case len(all) == 1 && !strings.Contains(visible, "MIG"): // slices of a card differ in size
		return fmt.Sprint(all)
	default:
		return fmt.Sprint(all, visible)
	}
}

// cudaRemedy says why a CUDA plugin may have failed to start, as far as the machine shows, and what to do.
func cudaRemedy(plugin string) string {
	version, driver, capability := 12, 525, 5.2
	if strings.Contains(filepath.Base(filepath.Dir(plugin)), "cuda13") {
		version, driver, capability = 13, 580, 7.5
	}
	cause := "the card and its driver seem to suit, so see whether it is busy or full, and any errors of XLA's above"
	cards, err := listCards()
	visible, chosen := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	switch old := slices.IndexFunc(cards, func(c card) bool { return c.capability > 0 && c.capability < capability }); {
	case err != nil:
		cause = fmt.Sprintf("no NVIDIA driver answers (nvidia-smi: %v)", err)
	case len(cards) == 0:
		cause = "nvidia-smi lists no GPU"
	case majorOf(cards[0].driver) < driver:
		cause = fmt.Sprintf("the driver, %s, is too old", cards[0].driver)
	case chosen && (visible == "" || strings.HasPrefix(visible, "-")):
		cause = fmt.Sprintf("CUDA_VISIBLE_DEVICES is %q, which hides every GPU", visible)
	case old >= 0:
		cause = fmt.Sprintf("the %s has compute capability %.1f, which is too low", cards[old].name, cards[old].capability)
	case chosen:
		cause += fmt.Sprintf(", and check CUDA_VISIBLE_DEVICES, which is %q", visible)
	}
	return fmt.Sprintf("%s. This plugin, for CUDA %d, needs driver %d or later, and a card of compute capability %.1f or more. "+
		"To work on the CPU, run `oplab setup --plugin cpu`, and leave OPLAB_PLUGIN unset", cause, version, driver, capability)
}

func majorOf(version string) int {
	major, _, _ := strings.Cut(version, ".")
	number, _ := strconv.Atoi(major)
	return number
}
