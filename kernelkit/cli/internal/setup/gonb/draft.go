//go:build ignore

package goexec

import (
	"go/token"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/janpfeifer/gonb/common"
	"github.com/pkg/errors"
)

// ImporterEnv names a program that gets the paths of a draft and of the memorized
// definitions, and adds the imports that they lack without moving a line. Unlike
// goimports, it must accept code that does not parse.
const ImporterEnv = "GONB_IMPORTER"

// composeDraft writes a cell for gopls just as it was typed, since it often does not parse,
// and the memorized definitions beside it. The caller removes AlternativeDefinitionsPath.
// The column that it returns counts UTF-16 units, as gopls does.
func (s *State) composeDraft(lines []string, skipLines common.Set[int], cursor Cursor) (Cursor, error) {
	column := len(utf16.Encode([]rune(lines[cursor.Line][:cursor.Col])))
	lines = slices.Clone(lines)
	for i, line := range lines {
		if skipLines.Has(i) && !startsMain(line) {
			lines[i] = ""
		}
	}
	if first := firstStatement(lines, skipLines); first >= 0 && !slices.ContainsFunc(lines, startsMain) {
		lines, skipLines = slices.Insert(lines, first, "%%"), nil
		if cursor.Line >= first {
			cursor.Line++
		}
	}
	if err := s.RemoveGeneratedCode(); err != nil {
		return NoCursor, err
	}
	inFile, _, err := s.createGoFileFromLines(s.CodePath(), -1, lines, skipLines, cursor)
	if err == nil {
		err = s.createAlternativeFileFromDecls(s.Definitions)
	}
	if importer := os.Getenv(ImporterEnv); err == nil && importer != "" {
		err = errors.Wrap(exec.Command(importer, s.CodePath(), s.AlternativeDefinitionsPath()).Run(), importer)
	}
	return Cursor{Line: inFile.Line, Col: column}, err
}

func startsMain(line string) bool {
	words := strings.Fields(TrimGonbCommentPrefix(line))
	return len(words) > 0 && (words[0] == "%%" || words[0] == "%main")
}

// firstStatement returns the first line that begins with something other than a declaration, or -1.
func firstStatement(lines []string, skipLines common.Set[int]) int {
	code, lexemes := scanCell(lines, skipLines)
	depth, previous := 0, token.SEMICOLON
	for _, l := range lexemes {
		declares := slices.Contains([]token.Token{token.PACKAGE, token.IMPORT, token.CONST, token.TYPE, token.VAR, token.FUNC}, l.token)
		if depth == 0 && previous == token.SEMICOLON && !declares {
			return strings.Count(code[:l.start], "\n")
		}
		depth, previous = depth+nesting(l.token), l.token
	}
	return -1
}
