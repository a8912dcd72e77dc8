package explain

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

var (
	crashStart = regexp.MustCompile(`^(panic: |fatal error: |runtime: goroutine stack exceeds)`)
	stackStart = regexp.MustCompile(`(?m)^goroutine \d+ .*\]:$`)
	// A frame is a function with its arguments, and then its file and line.
	frame     = regexp.MustCompile(`(?m)^(?:created by )?(\S+?)(?:\([^()]*\))?(?: in goroutine \d+)?\n\t(.+):(\d+)(?: .*)?$`)
	crashLine = regexp.MustCompile(`(?m)^(?:runtime: sp=.*|\[signal .*|runtime stack:(?s:.*))\n?`)
)

const mostFrames = 6

// crash gives the cause of a panic, and the lines of cells that led to it, innermost first.
func (r report) crash() string {
	parts := stackStart.Split(r.Output, 3)
	if len(parts) < 2 {
		return ""
	}
	cause := strings.TrimSpace(r.renumber(crashLine.ReplaceAllString(parts[0], "")))
	var library, quoted string
	var last place
	frames, initialiser := 0, false
	for _, match := range frame.FindAllStringSubmatch(parts[1], -1) {
		function, file, line := path.Base(match[1]), path.Base(match[2]), number(match[3])
		owner, name, _ := strings.Cut(match[1], ".")
		if owner != "main" && !strings.HasPrefix(owner, "gonb_") || file != "main.go" && file != "main_test.go" { // %test builds it as gonb_…
			if frames == 0 && library == "" && owner != "panic" && owner != "runtime" && owner != "testing" {
				library = fmt.Sprintf("In %s (%s:%d)\n", function, file, line)
			}
			continue
		}
		initialiser = initialiser || name == "init"
		p := r.locate(line, 0)
		if p == last { // a recursion
			continue
		}
		if last, frames = p, frames+1; frames <= mostFrames {
			heading := p.name()
			if outer, _, _ := strings.Cut(name, "."); outer != "main" && outer != "init" {
				heading += ", in " + name
			}
			if frames > 1 || library != "" {
				heading = "Called from c" + heading[1:]
			}
			quoted += styled(bold, heading+":") + "\n" + p.quote()
		}
	}
	if frames == 0 {
		return "" // Only the full trace can help.
	}
	text := styled(red, cause) + "\n" + library + quoted
	switch {
	case initialiser:
		text += hintLine("A var above %% is set anew in every cell, so all will fail until you mend it, or drop it with %rm NAME.")
	case strings.Contains(cause, "index out of range"):
		text += hintLine("Indices run from 0 to len(x)-1, and none is negative. To lengthen a list, write x = append(x, value).")
	case strings.Contains(cause, "entry in nil map"):
		text += hintLine("Make the map first, as in m := map[string]float64{}.")
	}
	return text
}
