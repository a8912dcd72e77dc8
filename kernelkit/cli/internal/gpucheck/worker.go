package gpucheck

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/oplab/oplab/operators/device"
)

// Serve does one task on the device, and writes its result as JSON. Task "reference"
// gives the values that an archive carries; the others serve Run.
func Serve(ctx context.Context, args []string, out io.Writer) error {
	task := findTask(args)
	if task == nil {
		return fmt.Errorf("the GPU check has no task %q", args)
	}
	d, err := device.Open()
	if err != nil {
		return err
	}
	result, err := task(ctx, d)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(result)
}

type task func(context.Context, *device.Device) (any, error)

func findTask(args []string) task {
	is := func(words ...string) bool { return slices.Equal(args, words) }
	switch {
	case is("device"):
		return func(_ context.Context, d *device.Device) (any, error) { return describe(d), nil }
	case is("reference"):
		return func(ctx context.Context, d *device.Device) (any, error) { return makeReference(ctx, d, modelCases) }
	}
	for _, p := range probes {
		if is("precision", p.name) {
			return func(_ context.Context, d *device.Device) (any, error) { return p.measure(d.Backend) }
		}
	}
	for _, m := range modelCases {
		if is("model", m.name) {
			return func(ctx context.Context, d *device.Device) (any, error) { return m.compute(ctx, d.Backend) }
		}
	}
	for _, r := range resumeCases {
		if len(args) == 3 && is("stop", r.name, args[2]) {
			return func(ctx context.Context, d *device.Device) (any, error) { return r.stop(ctx, d.Backend, args[2]) }
		}
		if len(args) == 3 && is("resume", r.name, args[2]) {
			return func(ctx context.Context, d *device.Device) (any, error) { return r.resume(ctx, d.Backend, args[2]) }
		}
	}
	return nil
}

// work has a worker do a task, with some more variables.
func (c checker) work(ctx context.Context, result any, variables []string, task ...string) error {
	return decodeOutput(ctx, result, variables, slices.Concat(c.Worker, task)...)
}

// decodeOutput runs a command that prints JSON. Its error has the last lines of the command's messages.
func decodeOutput(ctx context.Context, result any, variables []string, command ...string) error {
	var messages bytes.Buffer
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env, process.Stderr, process.WaitDelay = append(os.Environ(), variables...), &messages, time.Second
	output, err := process.Output()
	switch text := strings.TrimSpace(messages.String()); {
	case err == nil:
		return json.Unmarshal(output, result)
	case ctx.Err() != nil:
		return ctx.Err()
	case text == "":
		return err
	default:
		text, _, _ = strings.Cut(text, "\ngoroutine ") // a crash's cause comes before its stacks
		lines := strings.Split(strings.TrimSpace(text), "\n")
		return fmt.Errorf("%s (%w)", strings.Join(lines[max(0, len(lines)-12):], "\n"), err)
	}
}
