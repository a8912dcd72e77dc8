package bench

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var withTwins = flag.Bool("twins", false, "install PyTorch and JAX, for the tests that run the twins; TwinCases rewrites operators/testdata/twins")

// TestWriteTwinCases regenerates the cases that package operators is tested against,
// after checking the other twins against the stock PyTorch ones:
//
//	go test ./kernelkit/cli/internal/bench -run TwinCases -twins
func TestWriteTwinCases(t *testing.T) {
	if !*withTwins {
		t.Skip("needs -twins")
	}
	for name, settings := range map[string]twin{
		"transformer":       thesisTransformer.on(2, 201),
		"small-transformer": smallTransformer.on(2, 201),
		"fno":               fno.oneOutput().on(2, 20, 23),
		"fno-1d":            fno.on(3, 40),
		"sfno":              sfno.on(2, 16, 13),
		"sfno-eps1":         sfnoEps1.on(2, 15, 18),
		"sfno-eps2":         sfnoEps2.oneOutput().on(2, 24, 22),
	} {
		t.Run(name, func(t *testing.T) {
			command, err := networkPeers.command(t.Context(), os.Stderr, filepath.Join("peers", "twin_case.py"))
			if err != nil {
				t.Fatal(err)
			}
			text, err := json.Marshal(settings)
			if err != nil {
				t.Fatal(err)
			}
			script := exec.CommandContext(t.Context(), command[0], append(command[1:], string(text))...)
			script.Stderr = os.Stderr
			output, err := script.Output()
			if err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join("..", "..", "..", "..", "operators", "testdata", "twins", name+".json"), output, 0o644); err != nil {
				t.Fatal(err)
			}
		})
	}
}
