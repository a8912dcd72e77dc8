package explain

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// fromPython holds what to write for Python's built-in names.
var fromPython = map[string]string{
	"True": "true", "False": "false", "None": "nil", "float": "float64", "str": "string, or fmt.Sprint(x)",
	"abs": "math.Abs", "pow": "math.Pow", "sqrt": "math.Sqrt", "round": "math.Round", "sum": "floats.Sum", "pi": "math.Pi",
	"np": "math, floats, stat or mat for NumPy's work", "plt": "kernelkit.Show(plotting.Lines{…})", "display": "kernelkit.Show",
}

// unknownName advises on a name that nothing declares.
func (r report) unknownName(name string, at place) string {
	quoted := regexp.QuoteMeta(name)
	if regexp.MustCompile(`^\s*` + quoted + `\s*=[^=]`).MatchString(at.source) {
		return fmt.Sprintf("Write %s := … to declare a variable: = only changes one.", name)
	}
	cell := r.Cells[at.ID]
	if slices.ContainsFunc(cell, regexp.MustCompile(`^\s*`+quoted+`\s*=[^=]`).MatchString) {
		return ""
	}
	if advice := r.fromEarlierCell(name); advice != "" {
		return advice
	}
	if slices.ContainsFunc(cell, declaresVariable(name).MatchString) {
		return fmt.Sprintf("%s exists only after its := and within the same braces: declare it earlier, or pass it as an argument.", name)
	}
	if instead, ok := fromPython[name]; ok {
		return "Write " + instead + "."
	}
	var known []string
	for _, match := range regexp.MustCompile(`(?:func|type|const|var) ([\pL\d_]+)|([\pL\d_]+) :?=`).FindAllStringSubmatch(r.Program, -1) {
		known = append(known, match[1]+match[2])
	}
	if near := nearest(name, known); near != "" {
		return "Did you mean " + near + "?"
	}
	return fmt.Sprintf("No cell that has run declares %s, and a restart forgets them all. "+
		"Run the cell that does, or choose Run ▸ Run All Above Selected Cell.", name)
}

func declaresVariable(name string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s,])` + regexp.QuoteMeta(name) + `(\s*,\s*[\pL\d_]+)*\s*:=|^\s*var ` + regexp.QuoteMeta(name) + `[\s,]`)
}

// fromEarlierCell advises on a name that the latest cell to declare it did not leave behind.
func (r report) fromEarlierCell(name string) string {
	variable, lasting := declaresVariable(name), regexp.MustCompile(`^(func|type|const) `+regexp.QuoteMeta(name)+`[\s(\[]`)
	if slices.ContainsFunc(r.Cells[r.Cell], variable.MatchString) {
		return ""
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(r.Cells))) {
		inBody := false
		for _, line := range r.Cells[id] {
			switch inBody = inBody || strings.HasPrefix(line, "%%"); {
			case id == r.Cell:
			case inBody && (variable.MatchString(line) || lasting.MatchString(line)):
				return fmt.Sprintf("%[1]s ended with cell [%[2]d], as all below %%%% does. Compute it again here, or put it in a func %[1]s() above %%%%, which later cells can call. If it is slow, kernelkit.Keep(%[1]s) computes it once.", name, id)
			case lasting.MatchString(line):
				return fmt.Sprintf("Cell [%d] declares %s, but it did not compile, or was dropped since. Run that cell again.", id, name)
			}
		}
	}
	return ""
}

// unknownMember advises on a name that a package does not export.
func (r report) unknownMember(qualifier, member string) string {
	near := nearest(member, r.exports(qualifier))
	if !strings.EqualFold(near, member) {
		// A lost variable may share its name with a package.
		if advice := r.fromEarlierCell(qualifier); advice != "" {
			return advice
		}
	}
	switch {
	case near == "":
		return fmt.Sprintf("Type %s. and press Tab to list its names.", qualifier)
	case strings.EqualFold(near, member):
		return fmt.Sprintf("Write %s.%s: names are case-sensitive, and those of a package begin with a capital.", qualifier, near)
	}
	return fmt.Sprintf("Did you mean %s.%s?", qualifier, near)
}

// exports lists the names of the package that the program imports as qualifier.
func (r report) exports(qualifier string) (names []string) {
	quoted := regexp.QuoteMeta(qualifier)
	match := regexp.MustCompile(`(?m)^\t(?:` + quoted + ` "(.+)"|"((?:.*/)?` + quoted + `(?:/v\d+)?)")$`).FindStringSubmatch(r.Program)
	if match == nil {
		return nil
	}
	folder := r.packageFolder(cmp.Or(match[1], match[2]))
	if folder == "" {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		if file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, entry.Name()), nil, 0); err == nil {
			names = slices.AppendSeq(names, maps.Keys(file.Scope.Objects)) //nolint:staticcheck // top-level names need no types
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !ast.IsExported(name) })
}

// nearest returns the candidate that name is most likely a slip for, or "".
func nearest(name string, candidates []string) (best string) {
	fold := func(s string) []rune { return []rune(strings.ToLower(strings.ReplaceAll(s, "_", ""))) }
	least := min(len(fold(name))/4, 2) + 1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if d := distance(fold(name), fold(candidate)); d < least && candidate != name {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the letters to add, drop, change or swap with a neighbour.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
