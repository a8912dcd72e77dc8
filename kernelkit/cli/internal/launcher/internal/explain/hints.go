package explain

import (
	"regexp"
	"strings"
)

// rule gives advice when a message and its line match. $1 in the advice is the message's first group.
type rule struct{ message, line, advice string }

const power = "Write math.Pow(x, y) for a power, or x*x for a square"

// rules are tried in order.
var rules = []rule{
	{`operator \^ not defined|truncated to int|mismatched types`, `[\pL\d)\]] ?\^`, power + ": in Go, ^ is the exclusive or of integers."},
	{`cannot indirect`, `\*\*`, power + ": Go has no **."},
	{`U\+0023`, ``, "A comment begins with //."},
	{`rune literal`, `'`, `Put text in "double quotes".`},
	{`expected|missing|syntax`, `^\s*def `, "Write func name(x float64) float64 { … }, above the %% line."},
	{`expected|missing|import path`, `^\s*(import \w+( as \w+)?|from \S+ import .*)\s*$`, "The cells are Go, and need no import lines for math, plotting, lab and the like."},
	{`expected|missing`, `^\s*for .* in `, "Write for i := range n { … }, or for i, x := range list { … }."},
	{`expected|missing`, `^\s*(if|for|while|else|elif)\b.*:\s*$`, "A block goes in braces, as in if x > 0 { … } else { … }. For while, write for."},
	{`expected|missing`, ` (and|or|not) `, "Write && for and, || for or, and ! for not."},
	{`expected declaration`, `^\s*[^\s}]`, "Put a line with %% above the statements. Only func, type, const, var and import may stand before it."},
	{`expected`, `^\s*func \pL`, "Move this func above the %% line, or write name := func(…) { … }."},
	{`expected|missing`, `= \[[^\]]`, "Write a list with its type, as in []float64{1, 2, 3}."},
	{`found 'EOF'|unexpected EOF`, ``, "A bracket above this place is never closed."},
	{`missing ',' before newline|unexpected newline in (argument list|composite literal)`, ``, "Close the bracket, or end the line with a comma if the list goes on."},
	{`mismatched types (?:int and float64|float64 and int)`, ``, "Go does not mix int and float64: write float64(n) for the integer n."},
	{`mismatched types (?:float32 and float64|float64 and float32)`, ``, "Go does not mix float32 and float64: write float64(x) for the float32 x."},
	{`mismatched types \[\]float|not defined on .* type \[\]float`, ``, "Lists have no arithmetic: write a loop, or use floats.Add, floats.Scale and the like."},
	{`cannot use (.+?) \(.*type (?:int|float32|float64)\) as (int|float32|float64) value`, ``, "Go converts no number by itself: write $2($1)."},
	{`\(untyped float constant.*\) truncated to int|\(untyped float constant.*\) as int value`, ``,
		"The other number is an int: write float64(n) for it, or start it as n := 2.0."},
	{`index (\S+) .*must be integer`, ``, "An index is an int: write int($1)."},
	{`index .* must not be negative`, ``, "Write x[len(x)-1] for the last element."},
	{`declared and not used: (\S+)`, ``, "Go refuses a variable that is never read, and no later cell can read it: write kernelkit.Show($1) or _ = $1, or delete it."},
	{`^(.+?) \(.*\) is not used`, ``, "A cell shows only what it is told to: write kernelkit.Show($1)."},
	{`no new variables on left side`, ``, "Write = to change a variable: := declares a new one."},
	{`assignment mismatch: 1 variable but (\S+) returns 2 values`, ``, "If its second result is an error, write kernelkit.Must($1(…))."},
	{`but does have (?:field |method )?(\pL[\pL\d_]*)`, ``, "Write $1: names are case-sensitive, and those of a package begin with a capital."},
}

// hint says in one line what to write, or is empty.
func (r report) hint(m message) string {
	for _, rule := range rules {
		pattern := regexp.MustCompile(rule.message)
		if match := pattern.FindStringSubmatchIndex(m.text); match != nil && regexp.MustCompile(rule.line).MatchString(m.source) {
			return string(pattern.ExpandString(nil, rule.advice, m.text, match))
		}
	}
	if match := regexp.MustCompile(`^name (\S+) not exported by package (\S+)`).FindStringSubmatch(m.text); match != nil {
		return r.unknownMember(match[2], match[1])
	}
	if rest, ok := strings.CutPrefix(m.text, "undefined: "); ok {
		name, _, _ := strings.Cut(rest, " ")
		if qualifier, member, ok := strings.Cut(name, "."); ok {
			return r.unknownMember(qualifier, member)
		}
		return r.unknownName(name, m.place)
	}
	return ""
}
