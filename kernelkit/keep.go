package kernelkit

import (
	"context"
	"fmt"
	"runtime"

	"github.com/oplab/oplab/kernelkit/internal/keep"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// Keep returns compute's result, from the store if any cell has computed it before.
// T is made of numbers, text, slices, maps and structs with exported fields.
//
//	func modes(n int) []float64 { // above %%, so that later cells can call it
//		return kernelkit.Keep(func() []float64 { … }, n)
//	}
//
// The result is kept under compute's code, the declarations that it reaches, the
// variables listed after it, the preset and oplab's own source. A variable that it uses
// must be listed, or the cell fails. What it reads from files, the clock or a shared
// random generator is not noticed, and what it prints is not kept. Outside a notebook Keep only computes.
func Keep[T any](compute func() T, variables ...any) T {
	if setting.CellFolder() == "" {
		return compute()
	}
	_, _, line, _ := runtime.Caller(1)
	kept, err := keep.At[T](line, variables)
	if err != nil {
		MustDo(fmt.Errorf("Keep: %w", err)) //nolint:staticcheck // a function's name
	}
	kept.Waiting = func(holder string) { Show("Waiting for " + holder + ", which is computing the same value.") }
	computed := false
	value, err := kept.Get(context.Background(), Must(store.Default()), func(value *T, _ func() error) error {
		if *value, computed = compute(), true; stopRequested.Load() {
			return context.Canceled // It may have returned early.
		}
		return nil
	})
	if err != nil && computed && !stopRequested.Load() {
		Show("Warning: the value was not kept: " + err.Error())
		return value
	}
	return Must(value, err)
}
