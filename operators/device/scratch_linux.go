package device

/*
#include <stdlib.h>
int oplab_reuse_scratch(const char *path);
long oplab_scratch_reused(void);
*/
import "C"

import "unsafe"

// reuseScratch makes a loaded CPU plugin keep its large blocks between runs, and reports whether it could.
func reuseScratch(path string) bool {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	return C.oplab_reuse_scratch(cPath) == 1
}

func scratchReused() int { return int(C.oplab_scratch_reused()) }
