package provision

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Run runs a tool quietly, with a sign of life on progress while it is slow.
// If the tool fails, the error ends with its last lines. Ctx is the context of cmd.
func Run(ctx context.Context, cmd *exec.Cmd, progress io.Writer, doing string) error {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = time.Second // A killed tool's children may still hold the pipe.
	start := time.Now()
	done := make(chan error)
	go func() { done <- cmd.Run() }()
	tick := time.NewTicker(15 * time.Second)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			_, _ = fmt.Fprintf(progress, "  %s: %.0f s so far\n", doing, time.Since(start).Seconds())
		case err := <-done:
			if err == nil {
				return nil
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			lines := strings.Split(strings.TrimSpace(output.String()), "\n")
			tail := strings.Join(lines[max(0, len(lines)-12):], "\n  ")
			return fmt.Errorf("%s failed while %s (%w):\n  %s", filepath.Base(cmd.Path), doing, err, tail)
		}
	}
}
