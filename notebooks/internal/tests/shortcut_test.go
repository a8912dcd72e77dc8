package tests

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestCellsBuiltWithoutTheGoCommandAreNeverStale(t *testing.T) {
	k := startKernel(t, installed(t).JupyterPath)
	// Go's build ids have slashes, and the launcher's have none.
	const builder = `!go tool buildid "$GONB_TMP_DIR/$(basename "$GONB_TMP_DIR")" | grep -q / && echo by go || echo by recipe`
	cell := func(n int) string { return fmt.Sprintf("%%%%\nfmt.Println(%q, %d)", t.TempDir(), n) }
	first := cell(1)
	k.run(t, first, builder).mustSay(t, "by go")
	k.run(t, cell(2)).mustSay(t, " 2\n")
	k.run(t, builder).mustSay(t, "by recipe")
	k.run(t, "%env GOFLAGS -tags=other", first).mustSay(t, " 1\n")

	k.run(t, `!*printf 'package main\nconst beside = 3\n' > beside.go`, "%%\nfmt.Println(beside)").mustSay(t, "3")
	k.run(t, `!*printf 'package main\nconst beside = 4\n' > beside.go`, "%%\nfmt.Println(beside)").mustSay(t, "4")
	k.run(t, "%goflags -ldflags=-X=main.set=flagged", "var set string\n%%\nfmt.Println(set)").mustSay(t, "flagged")
	k.run(t, `%goflags ""`)
	k.mustFail(t, "import \"internal/abi\"\n%%\nfmt.Println(abi.Int)", "").mustSay(t, "not allowed")

	mine := t.TempDir()
	writeFile(t, filepath.Join(mine, "go.mod"), []byte("module example.com/mine\n"))
	k.run(t, "!*go mod edit -require example.com/mine@v0.0.0 -replace example.com/mine="+mine)
	for _, word := range []string{"one", "two"} {
		writeFile(t, filepath.Join(mine, "mine.go"), fmt.Appendf(nil, "package mine\n\nconst Word = %q\n", word))
		k.run(t, "import \"example.com/mine\"\n%%\nfmt.Println(mine.Word)").mustSay(t, word)
	}
}
