package datafiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

var (
	// flatLayouts are those on 1D and 2D grids, and gridLayouts all that are tried.
	flatLayouts  = []Layout{"nx", "nxc", "ncx", "nxy", "nxyc", "ncxy"}
	gridLayouts  = append(slices.Clone(flatLayouts), "nxyz", "nxyzc", "ncxyz")
	pointLayouts = flatLayouts[:3]
)

// fewChannels is the longest axis that is taken for channels rather than a grid, when both would fit.
// One of up to twice as many may be either, if it is far shorter than the rest.
const fewChannels = 4

// shaped is an array whose layout is sought.
type shaped struct {
	role         string // such as "inputs"
	shape        []int
	given        Layout
	trajectories bool
	// points is their number, and 0 on a grid.
	points int
}

func (s shaped) String() string {
	return fmt.Sprintf("%s of shape %s", s.role, arrays.FormatShape(s.shape))
}

// option is one way to read an array.
type option struct {
	Layout
	grid     []int
	channels int
}

func (o option) short() bool { return slices.Min(o.grid) <= fewChannels }

func (o option) manyChannels() bool {
	return o.channels > fewChannels && (o.channels > 2*fewChannels || 4*o.channels > slices.Min(o.grid))
}

func (s shaped) options(layouts []Layout) (options []option) {
	if s.given != "" {
		layouts = []Layout{s.given}
	}
	for _, l := range layouts {
		if s.trajectories && s.given == "" {
			l = "nt" + l[1:]
		}
		grid, channels := l.read(s.shape)
		if grid != nil && s.trajectories {
			grid = grid[1:]
		}
		if grid != nil && (s.points == 0 || slices.Equal(grid, []int{s.points})) {
			options = append(options, option{l, grid, channels})
		}
	}
	return options
}

// candidates are the ways that fit. At points there is only one, and channels come last if they can.
func (s shaped) candidates() ([]option, error) {
	if s.given != "" {
		if err := s.given.check(s.trajectories); err != nil {
			return nil, err
		}
	}
	form := map[bool]string{true: "samples, time", false: "samples"}[s.trajectories]
	options := s.options(gridLayouts)
	switch {
	case s.points > 0 && len(options) > 0:
		return s.options(pointLayouts)[:1], nil
	case s.points > 0:
		return nil, fmt.Errorf("%s do not lie at %d points: they must be [%s, %[2]d] or [%[3]s, %[2]d, channels]", s, s.points, form)
	case len(options) > 0:
		return options, nil
	case s.given != "":
		return nil, fmt.Errorf("%s do not have the layout %s, which names %d axes", s, s.given, len(s.given))
	}
	return nil, fmt.Errorf("%s do not lie on a grid of 1 to 3 axes: they must be [%s, grid…], with or without channels", s, form)
}

// reading is an option for each array.
type reading []option

func (r reading) String() string {
	var layouts []string
	for _, o := range r {
		layouts = append(layouts, string(o.Layout))
	}
	return strings.Join(layouts, ",")
}

func (r reading) oneGrid() bool { return slices.Equal(r[0].grid, r[len(r)-1].grid) }

// oddities counts, worst first, short axes of a grid, many channels, and ways in which two arrays are read unalike.
func (r reading) oddities() []int {
	count := make([]int, 4)
	first, last := r[0], r[len(r)-1]
	alike := len(first.Layout) == len(last.Layout) && first.index('c') == last.index('c')
	for _, o := range r {
		if o.short() {
			count[0]++
		}
		if o.manyChannels() && (!alike || min(first.channels, last.channels) > fewChannels) {
			count[1]++
		}
	}
	switch {
	case len(first.grid) != len(last.grid):
		count[2] = 2
	case !r.oneGrid():
		count[2] = 1
	}
	if first.has('c') && last.has('c') && (first.index('c') == 1) != (last.index('c') == 1) {
		count[3] = 1
	}
	return count
}

// natural readings have neither short axes nor many channels.
func (r reading) natural() bool { return r.oddities()[0]+r.oddities()[1] == 0 }

// cheapest lists the readings of the lowest cost, of those whose cost is not nil.
func cheapest(options [][]option, cost func(reading) []int) (best []reading) {
	all := []reading{nil}
	for _, choices := range options {
		var longer []reading
		for _, r := range all {
			for _, o := range choices {
				longer = append(longer, append(slices.Clone(r), o))
			}
		}
		all = longer
	}
	for _, r := range all {
		switch {
		case cost(r) == nil:
		case best == nil || slices.Compare(cost(r), cost(best[0])) < 0:
			best = []reading{r}
		case slices.Equal(cost(r), cost(best[0])):
			best = append(best, r)
		}
	}
	return best
}

// onOneFlatGrid prefers no short axis, and then the fewest channels.
func onOneFlatGrid(r reading) []int {
	if !r.oneGrid() {
		return nil
	}
	return []int{map[bool]int{true: 1}[r[0].short()], r[0].channels + r[1].channels}
}

// inferLayouts finds how to read one array, or inputs and targets. Doubt names another reading that the user may have meant.
//
// Two that can lie on one 1D or 2D grid are read so, unless that grid is very short and another reading is natural.
// Otherwise the reading with the fewest oddities wins.
func inferLayouts(sides ...shaped) (found reading, doubt string, err error) {
	options, flat := make([][]option, len(sides)), make([][]option, len(sides))
	var names []string
	for i, s := range sides {
		if options[i], err = s.candidates(); err != nil {
			return nil, "", err
		}
		if names = append(names, s.String()); s.points == 0 {
			flat[i] = s.options(flatLayouts)
		}
	}
	best := cheapest(options, reading.oddities)
	var onFlat []reading
	if len(sides) == 2 {
		onFlat = cheapest(flat, onOneFlatGrid)
	}
	switch clear := len(best) == 1 && best[0].natural(); {
	case onFlat == nil, clear && (onFlat[0][0].short() || len(onFlat) > 1 && best[0].oneGrid()):
	case len(onFlat) > 1:
		best = append(onFlat, best...)
	default:
		if clear && best[0].String() != onFlat[0].String() && !onFlat[0].natural() {
			doubt = fmt.Sprintf("%s were read as %s, with %d and %d channels. For grids of %s and %s, give the layouts %s.", strings.Join(names, " and "),
				onFlat[0], onFlat[0][0].channels, onFlat[0][1].channels, arrays.FormatShape(best[0][0].grid), arrays.FormatShape(best[0][1].grid), best[0])
		}
		best = onFlat
	}
	if len(best) == 1 {
		return best[0], doubt, nil
	}
	var rivals []string
	for _, r := range best {
		if !slices.Contains(rivals, r.String()) {
			rivals = append(rivals, r.String())
		}
	}
	return nil, "", fmt.Errorf("%s can be read in several ways: give the layouts as one of %s (n samples, t time, x, y and z grid, c channels)",
		strings.Join(names, " and "), strings.Join(rivals, " or "))
}
