package bench

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/oplab/oplab/operators/device"
)

// Processor names this machine's CPU, and the widest vectors that it has.
func Processor() string {
	if runtime.GOOS == "darwin" {
		brand, _ := exec.Command("sysctl", "-n", "machdep.cpu.brand_string").Output()
		return cmp.Or(strings.TrimSpace(string(brand)), runtime.GOARCH)
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	return processorIn(string(info))
}

func processorIn(cpuinfo string) string {
	field := func(names string) string {
		if match := regexp.MustCompile(`(?m)^(?:` + names + `)[ \t]*: (.*)$`).FindStringSubmatch(cpuinfo); match != nil {
			return match[1]
		}
		return ""
	}
	name, flags := cmp.Or(field("model name"), runtime.GOARCH), strings.Fields(field("flags|Features"))
	for _, vectors := range [][2]string{{"avx512f", "AVX-512"}, {"avx2", "AVX2"}, {"sve", "SVE"}, {"asimd", "NEON"}} {
		if slices.Contains(flags, vectors[0]) {
			return name + ", " + vectors[1]
		}
	}
	return name
}

// placeOf says where an open device computes.
func placeOf(d *device.Device) place {
	if card, ok := strings.CutPrefix(d.Description, "cuda"); ok {
		return place{Device: "cuda", Card: strings.TrimSpace(card)}
	}
	return place{Device: "cpu"}
}
