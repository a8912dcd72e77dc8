package device

/*
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
#include "pjrt.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/gomlx/go-xla/pkg/pjrt"
)

// loadedTable has the open plugin's functions.
var loadedTable unsafe.Pointer

// fullPrecision is set for a plugin whose products are not float32 unless a program asks.
var fullPrecision bool

// register loads the plugin under name, with its Compile routed through the cache.
func register(name, path string) error {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	var message *C.char
	table := C.oplab_load_plugin(cPath, &message)
	if table == nil {
		return errors.New(C.GoString(message))
	}
	loadedTable = table
	return pjrt.RegisterPreloadedPlugin(name, uintptr(table))
}

//export oplabCompileCached
func oplabCompileCached(args *C.oplab_compile_args) unsafe.Pointer {
	if fullPrecision {
		askFullPrecision(view(args.program.code, args.program.code_size))
	}
	path := cache.path(view(args.program.code, args.program.code_size), view(args.options, args.options_size))
	if count := C.oplab_count_devices(args); count > 1 { // a CPU then has other threads, and other bits
		path += fmt.Sprint("-", count)
	}
	if stored := cache.read(path); len(stored) > 0 &&
		C.oplab_deserialize(args, (*C.char)(unsafe.Pointer(&stored[0])), C.size_t(len(stored))) == 1 {
		return nil
	}
	cache.misses.Add(1)
	if failure := C.oplab_compile(args); failure != nil {
		return failure
	}
	var serialized C.oplab_serialized
	if C.oplab_serialize(args, &serialized) == 1 {
		// A cache that cannot be written costs time only.
		_ = cache.write(path, view(serialized.bytes, serialized.size))
		C.oplab_release(&serialized)
	}
	return nil
}

func view(data *C.char, size C.size_t) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(data)), size)
}
