package kernels

import (
	"slices"
	"strconv"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

const (
	// partsEach lets a thread that is ahead take work from one that is behind.
	partsEach = 5
	// leastShare is the cost that is worth waking a thread for.
	leastShare = 1 << 21
)

// plan is one call's program, with its arguments and results.
type plan struct {
	threads   int
	arguments []*graph.Node
	read      map[*graph.Node]*buffer
	results   []*buffer
	dims      [][]int
	scratch   place
	phases    []*phase
}

func newPlan() *plan {
	p := &plan{threads: served.Load().threads, read: map[*graph.Node]*buffer{}}
	p.scratch = p.result()
	return p
}

func (p *plan) argument(node *graph.Node) place {
	if p.read[node] == nil {
		p.read[node], p.arguments = &buffer{}, append(p.arguments, node)
	}
	return place{buffer: p.read[node]}
}

func (p *plan) result(dims ...int) place {
	p.results, p.dims = append(p.results, &buffer{}), append(p.dims, dims)
	return place{buffer: p.results[len(p.results)-1]}
}

// room is scratch that all threads share.
func (p *plan) room(floats int) place {
	at := p.scratch
	p.scratch.offset += padded(floats)
	return at
}

// phase appends one whose tiles have at most so many rows.
func (p *plan) phase(groups, rows, tile int, whole bool) *phase {
	parts := p.threads * partsEach
	if p.threads == 1 {
		parts = 1
	}
	next := &phase{groups: groups, rows: rows, tile: min(tile, rows), whole: whole, parts: min(parts, groups)}
	if !whole {
		next.parts = min(parts, groups*ceiling(rows, tile))
	}
	p.phases = append(p.phases, next)
	return next
}

// evenTile is a size of at most limit that cuts rows into equal tiles, and as many for each thread.
func (p *plan) evenTile(groups, rows, limit int) int {
	tiles := ceiling(rows, limit)
	if groups == 1 && tiles > 1 {
		tiles = ceiling(tiles, p.threads) * p.threads
	}
	return ceiling(rows, tiles)
}

// encode spells the program as program.h reads it, and fixes the size of the scratch.
func (p *plan) encode() gradients.Text {
	const local, firstBuffer = 1, 2
	for i, node := range p.arguments {
		p.read[node].index = firstBuffer + i
	}
	for i, b := range p.results {
		b.index = firstBuffer + len(p.arguments) + i
	}
	p.phases = slices.DeleteFunc(p.phases, func(f *phase) bool { return len(f.instructions) == 0 })
	room, cost := 0, 0
	for _, f := range p.phases {
		room, cost = max(room, f.allocate()), cost+f.cost()
	}
	workers := max(1, min(p.threads, cost/leastShare))
	numbers := []int{workers, len(p.phases), p.scratch.buffer.index, p.room(workers * room).offset, room}
	p.dims[0] = []int{p.scratch.offset + lanes}
	for _, f := range p.phases {
		numbers = append(numbers, f.groups, f.rows, f.tile, f.parts, bit(f.whole), bit(!f.early), len(f.instructions))
		fetch := f.toFetch()
		for _, i := range f.instructions {
			numbers = append(numbers, int(i.operation), i.m, i.n, i.k, i.setting, int(i.fresh))
			for _, o := range i.operands {
				switch o = o.resolved(); {
				case !o.exists():
					numbers = append(numbers, 0, 0, 0, 0, 0, 0, 0, 0)
				case o.buffer.floats > 0:
					numbers = append(numbers, local, o.buffer.offset+o.offset, 0, 0, 0, o.stride, 0, 0)
				default:
					numbers = append(numbers, o.buffer.index, o.offset, o.perGroup, o.perRow, o.perPart, o.stride, o.rows*bit(fetch[o.place]), o.columns)
					delete(fetch, o.place)
				}
			}
		}
	}
	text := []byte("{program = array<i64: ")
	for _, number := range numbers {
		text = append(strconv.AppendInt(text, int64(number), 10), ',')
	}
	return gradients.Text(text[:len(text)-1]) + ">}"
}

// call adds the plan to the graph, and gives the node of each result.
func (p *plan) call() map[*buffer]*graph.Node {
	program := p.encode()
	results, choose := gradients.Foreign(Target, p.arguments, p.dims)
	choose(program, len(results))
	return p.name(results)
}

// callInstead adds a plan that has the same arguments and only the first results, until replace is called.
func (p *plan) callInstead(lesser *plan) (nodes map[*buffer]*graph.Node, replace func()) {
	program, lesserProgram := p.encode(), lesser.encode()
	p.dims[0] = []int{max(p.dims[0][0], lesser.dims[0][0])}
	results, choose := gradients.Foreign(Target, p.arguments, p.dims)
	choose(lesserProgram, len(lesser.results))
	return p.name(results), func() { choose(program, len(results)) }
}

func (p *plan) name(results []*graph.Node) map[*buffer]*graph.Node {
	nodes := map[*buffer]*graph.Node{}
	for i, b := range p.results {
		nodes[b] = results[i]
	}
	return nodes
}
