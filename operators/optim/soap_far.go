package optim

import (
	"runtime"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/operators/dataset"
)

// farHost is the trainer's [Host], which can also change state on the device.
type farHost interface {
	Host
	Far() bool
	Dims(state string) []int
	Change(given map[string]dataset.Array, change func(State)) error
}

// refreshFar is refresh for every axis, with only the factors brought to the host: moments and bases turn on the device.
func (s SOAP) refreshFar(host farHost) error {
	type side struct {
		weight          string
		axis            int
		factor, vectors dataset.Array
	}
	var sides []*side
	var tasks errgroup.Group
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for _, weight := range host.Names() {
		for _, axis := range s.rotatedAxes(host.Dims("m/" + weight)) {
			d := &side{weight: weight, axis: axis, factor: host.State(factorName(weight, axis))}
			sides = append(sides, d)
			tasks.Go(func() error {
				d.vectors = diagonal(slices.Repeat([]float64{1}, d.factor.Len()))
				if values, vectors, ok := eigen(d.factor); ok {
					d.factor, d.vectors.Values = diagonal(values), vectors
				}
				return nil
			})
		}
	}
	if err := tasks.Wait(); err != nil || len(sides) == 0 {
		return err
	}
	given := map[string]dataset.Array{}
	vectorsName := func(d *side) string { return "vectors of " + factorName(d.weight, d.axis) }
	for _, d := range sides {
		given[vectorsName(d)] = d.vectors
		host.SetState(factorName(d.weight, d.axis), d.factor)
	}
	return host.Change(given, func(state State) {
		var m, v *graph.Node
		for i, d := range sides {
			if dims := host.Dims("m/" + d.weight); i == 0 || sides[i-1].weight != d.weight {
				m, v = state.Get("m/"+d.weight, dims...), state.Get("v/"+d.weight, dims...)
			}
			n, turn := d.factor.Len(), turnName(d.weight, d.axis)
			c := state.Get(vectorsName(d), n, n)
			m, v = rotate(m, d.axis, c, 0), rotate(v, d.axis, graph.Square(c), 0)
			state.Set(turn, graph.Sub(graph.Add(rotate(state.Get(turn, n, n), 1, c, 0), c), identity(c, n)))
			if i == len(sides)-1 || sides[i+1].weight != d.weight {
				state.Set("m/"+d.weight, m)
				state.Set("v/"+d.weight, v)
			}
		}
	})
}
