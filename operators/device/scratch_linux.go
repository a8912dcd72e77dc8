package device

/*
#include <stdlib.h>
void oplab_reuse_scratch(const char *path);
*/
import "C"

import "unsafe"

// reuseScratch makes a loaded CPU plugin keep its large blocks between runs, where it can.
func reuseScratch(path string) {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	C.oplab_reuse_scratch(cPath)
}
