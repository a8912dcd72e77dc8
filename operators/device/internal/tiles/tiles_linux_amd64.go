package tiles

/*
#cgo CFLAGS: -O2 -g0
#include <stdlib.h>
int oplab_register_tiles(void *pjrt, const char *name, int wide);
*/
import "C"

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// testedVersion is the minor version of XLA's foreign-function interface in the pinned plugin.
const testedVersion = 2

// Sets lists the instruction sets that this processor has kernels for, the fastest first.
func Sets() (sets []string) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F {
			sets = append(sets, "avx512")
		}
		sets = append(sets, "avx2")
	}
	return sets
}

// Register gives a plugin's table of functions the custom call target, on one of [Sets].
func Register(pjrt unsafe.Pointer, target, set string) error {
	name := C.CString(target)
	defer C.free(unsafe.Pointer(name))
	var wide C.int
	if set == "avx512" {
		wide = 1
	}
	if version := C.oplab_register_tiles(pjrt, name, wide); version != testedVersion {
		return fmt.Errorf("the plugin's foreign-function interface is not the tested 0.%d (%d)", testedVersion, version)
	}
	return nil
}
