// Package command defines oplab's commands, one to a file.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// app is what every command shares.
type app struct {
	source fs.FS
	json   bool
}

// commands holds a constructor from each command's file.
var commands []func(*app) *cobra.Command

// Execute runs one command line and returns its exit status.
func Execute(source fs.FS, args []string, stdout, stderr io.Writer) int {
	a := &app{source: source}
	root := &cobra.Command{
		Use:           "oplab",
		Short:         "A Go notebook laboratory for neural operators",
		Example:       "  oplab lab\n  oplab train smooth-1",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON value on stdout, and nothing else there")
	for _, newCommand := range commands {
		root.AddCommand(newCommand(a))
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "oplab:", strings.Replace(err.Error(), context.Canceled.Error(), "stopped", 1))
	if errors.Is(err, context.Canceled) {
		return 128 + int(syscall.SIGINT)
	}
	return 1
}

// report prints a command's result: value with --json, and text otherwise.
func (a *app) report(cmd *cobra.Command, value any, text string) error {
	if !a.json {
		_, err := fmt.Fprint(cmd.OutOrStdout(), text)
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
