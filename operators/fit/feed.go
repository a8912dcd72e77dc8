package fit

import (
	"runtime"
	"sync/atomic"

	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

const (
	// residentValues bounds a training set that is copied to a CPU's device whole, which costs its size again.
	residentValues = 1 << 23
	// readAhead is the number of batches that are read while a step runs.
	readAhead = 2
	rowsName  = "rows"
)

// feed brings a segment's samples to the device: all of them once, or else each batch while the steps
// before it run. Either way a step gathers its samples from them, so that the bits are the same.
type feed struct {
	// like has the shapes of what is on the device.
	like     bundle
	source   dataset.Source
	resident bool
	draw     int // the batch that data holds, if it is not resident
	data     trace.Tensors
	ahead    map[int]chan fetched
}

type fetched struct {
	data trace.Tensors
	err  error
}

// openFeed keeps a resident feed from one segment to the next.
func (t *Trainer) openFeed(seg segment) error {
	if t.feed != nil && t.feed.resident {
		return nil
	}
	t.feed.close()
	source, err := dataset.Windows(t.train, max(seg.Horizon, 1))
	if err != nil {
		return err
	}
	f := &feed{source: source, draw: -1, ahead: map[int]chan fetched{}}
	set, held := source.(dataset.Set)
	if f.resident = held && (!gradients.IsCPU(t.network.backend) || set.Len()*set.Geometry().Values() <= residentValues); !f.resident {
		if set, err = source.Batch(make([]int, seg.Batch)...); err != nil {
			return err
		}
	}
	if f.like, t.feed = t.network.layout.bundle(set), f; f.resident {
		f.data = f.like.tensors()
	}
	return nil
}

// serve has the draw-th batch on the device, and gives its rows there.
func (t *Trainer) serve(seg segment, draw int, rows []uint32) ([]uint32, error) {
	f := t.feed
	if f.resident {
		return rows, nil
	}
	last := min(draw+readAhead, seg.Steps-1)
	if _, searches := seg.Optimizer.(optim.Searcher); searches {
		last = draw
	}
	for next := draw; next <= last; next++ {
		if f.ahead[next] == nil && next != f.draw {
			rows, _ := t.drawBatch(next)
			done := make(chan fetched, 1)
			f.ahead[next] = done
			go func() { done <- t.fetch(f.source, rows) }()
		}
	}
	if draw != f.draw {
		got := <-f.ahead[draw]
		if delete(f.ahead, draw); got.err != nil {
			return nil, got.err
		}
		f.data.Free()
		f.data, f.draw = got.data, draw
	}
	local := make([]uint32, seg.Batch)
	for i := range local {
		local[i] = uint32(i)
	}
	return local, nil
}

func (t *Trainer) fetch(source dataset.Source, rows []uint32) fetched {
	samples, index := make([]int, len(rows)), make([]int32, len(rows))
	for i, row := range rows {
		samples[i], index[i] = int(row), int32(row)
	}
	set, err := source.Batch(samples...)
	if err != nil {
		return fetched{err: err}
	}
	data := t.network.layout.bundle(set).tensors()
	data[rowsName] = tensors.FromValue(index)
	tidy(set)
	return fetched{data: data}
}

func (f *feed) close() {
	if f == nil {
		return
	}
	for draw, done := range f.ahead {
		(<-done).data.Free()
		delete(f.ahead, draw)
	}
	f.data.Free()
	f.draw = -1
}

// litter counts the values of the batches that were copied since the last collection.
var litter atomic.Int64

// tidy collects spent batches. Left to itself, Go would let them grow to the size of the data in memory.
func tidy(batch dataset.Set) {
	if litter.Add(int64(batch.Len()*batch.Geometry().Values())) > residentValues {
		litter.Store(0)
		runtime.GC()
	}
}
