package fit

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

const (
	// gpuTurns is the most steps that one launch makes on a GPU, and mostTurns the most that can be asked for.
	gpuTurns, mostTurns = 64, 4096
	// launchTime is how long a launch of many steps should take, and so how long Stop waits.
	launchTime = 200 * time.Millisecond
)

// turnsFor is the most steps in a launch. A CPU takes single ones unless asked: its host is never far, and its bits are stored.
func turnsFor(backend backends.Backend) (int, error) {
	text := os.Getenv("OPLAB_LAUNCH")
	switch turns, err := strconv.Atoi(text); {
	case text == "" && gradients.IsCPU(backend):
		return 1, nil
	case text == "":
		return gpuTurns, nil
	case err != nil || turns < 1 || turns > mostTurns:
		return 0, fmt.Errorf("OPLAB_LAUNCH is %q: it is the most training steps in one launch, from 1 to %d", text, mostTurns)
	default:
		return turns, nil
	}
}

// nextTurns is the number of steps that would take launchTime, after so many took so long.
func nextTurns(made int, took time.Duration) int {
	return max(int(min(time.Duration(made)*launchTime/max(took, 1), mostTurns)), 1)
}

// runsAlone reports an optimizer that can make many updates without the host. A type
// that embeds SOAP is not one, as its own AfterUpdate may have work at any step.
func runsAlone(optimizer optim.Optimizer) bool {
	switch optimizer.(type) {
	case optim.SOAP, *optim.SOAP:
		return true
	case optim.Hosted:
		return false
	}
	return true
}

// hostIsDue reports whether such an optimizer needs the host after so many updates.
func hostIsDue(seg segment, count int) bool {
	periodic, ok := seg.Optimizer.(interface{ Due(count int) bool })
	return ok && periodic.Due(count)
}

// launch computes the next steps, and changes nothing: the results have the weights and state after the last.
func (t *Trainer) launch(seg segment, turns int) (results trace.Tensors, losses []float64, err error) {
	s := t.step
	_, searches := seg.Optimizer.(optim.Searcher)
	width := s.copies * s.width()
	pace, cursors := make([]float32, 3*s.turns), make([]uint32, s.parts*s.turns*width)
	for turn := range turns {
		count := t.count + turn
		var factor, momentum float64
		if err := trace.Try(func() { factor, momentum = seg.Schedule.At(count, seg.Steps) }); err != nil {
			return nil, nil, err
		}
		copy(pace[3*turn:], []float32{float32(seg.Rate * factor), float32(momentum), float32(count + 1)})
		if searches {
			count = 0 // it keeps its first batch
		}
		drawn, keys := t.drawBatch(count)
		if drawn, err = t.serve(seg, count, drawn); err != nil {
			return nil, nil, err
		}
		for part, cursor := range s.cursors(drawn, keys) {
			copy(cursors[(part*s.turns+turn)*width:], cursor)
		}
	}
	var rows []int // a loop's inputs have a row for each step
	inputs := trace.Tensors{}
	defer inputs.Free()
	if s.turns > 1 {
		rows, inputs[trace.Turns] = []int{s.turns}, tensors.FromScalar(int32(turns))
	}
	inputs[paceName] = tensors.FromFlatDataAndDimensions(pace, append(rows, 3)...)
	results, err = s.run(func(part int) *tensors.Tensor {
		return tensors.FromFlatDataAndDimensions(cursors[part*s.turns*width:][:s.turns*width], append(rows, s.copies, s.width())...)
	}, inputs, t.network.weights, t.state, t.feed.data)
	if err != nil {
		return nil, nil, err
	}
	values, err := trace.Floats(results[lossName])
	if err != nil {
		results.Free()
		return nil, nil, err
	}
	for _, loss := range values[:turns] {
		losses = append(losses, float64(loss))
	}
	return results, losses, nil
}
