//go:build ignore

package goexec

import (
	"go/scanner"
	"go/token"
	"strings"

	"github.com/janpfeifer/gonb/common"
)

// lexeme is a token of a cell, between two byte offsets.
type lexeme struct {
	token      token.Token
	start, end int
}

// scanCell returns the cell's Go code, with special commands blanked so that nothing moves, and its tokens.
func scanCell(lines []string, skipLines common.Set[int]) (code string, lexemes []lexeme) {
	for i, line := range lines {
		if skipLines.Has(i) {
			line = strings.Repeat(" ", len(line))
		}
		code += line + "\n"
	}
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	s.Init(file, []byte(code), nil, 0)
	for {
		pos, tok, text := s.Scan()
		if tok == token.EOF {
			return code, lexemes
		}
		if text == "" {
			text = tok.String()
		}
		lexemes = append(lexemes, lexeme{tok, file.Offset(pos), file.Offset(pos) + len(text)})
	}
}

// helpTarget finds the name that a request for help is about: the one that the
// cursor (‸) touches, else x in `x.‸`, else f in `f(g(), ‸` or `f()‸`, or T in `T{‸`.
func helpTarget(lines []string, skipLines common.Set[int], cursor Cursor) (Cursor, bool) {
	code, lexemes := scanCell(lines, skipLines)
	offset := cursor.Col
	for _, line := range lines[:cursor.Line] {
		offset += len(line) + 1
	}
	name := func(i int) (Cursor, bool) {
		if i < 0 || lexemes[i].token != token.IDENT {
			return NoCursor, false
		}
		before := code[:lexemes[i].start]
		return Cursor{Line: strings.Count(before, "\n"), Col: len(before) - strings.LastIndex(before, "\n") - 1}, true
	}
	last := -1
	for i, l := range lexemes {
		if l.token == token.IDENT && l.start <= offset && offset <= l.end {
			return name(i)
		}
		if l.start < offset {
			last = i
		}
	}
	if last >= 0 && lexemes[last].end == offset {
		switch lexemes[last].token {
		case token.PERIOD:
			return name(last - 1)
		case token.RPAREN:
			last--
		}
	}
	for i := opener(lexemes, last); i > 0; i = opener(lexemes, i-1) {
		head := i - 1
		if lexemes[head].token == token.RBRACK { // type arguments
			head = opener(lexemes, head-1) - 1
		}
		if lexemes[i].token == token.LBRACE {
			if previous := lexemes[i-1].token; previous == token.LBRACE || previous == token.COMMA || previous == token.COLON {
				continue // a literal that leaves out its type
			}
			if lexemes[i-1].end < lexemes[i].start {
				break // a block
			}
		}
		if target, found := name(head); found && lexemes[i].token != token.LBRACK {
			return target, true
		}
	}
	return NoCursor, false
}

// opener returns the index of the innermost bracket that is open after lexemes[from], or -1.
func opener(lexemes []lexeme, from int) int {
	for depth := 0; from >= 0; from-- {
		if depth += nesting(lexemes[from].token); depth > 0 {
			break
		}
	}
	return from
}

func nesting(tok token.Token) int {
	switch tok {
	case token.LPAREN, token.LBRACE, token.LBRACK:
		return 1
	case token.RPAREN, token.RBRACE, token.RBRACK:
		return -1
	}
	return 0
}
