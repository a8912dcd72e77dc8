package spec

import (
	"context"
	"fmt"
	"runtime"

	"github.com/pbnjay/memory"
	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/operators/dataset"
)

// Total counts the draws of all three parts.
func Total(s Sizes) int { return s.Train + s.Validation + s.Test }

// Generate calls part for each of the three, with a random stream that no other part or seed shares.
func Generate(s Sizes, seed uint64, part func(count int, stream uint64) (dataset.Set, error)) (data dataset.Data, err error) {
	if min(s.Train, s.Validation, s.Test) < 1 {
		return data, fmt.Errorf("the sizes are %+v: each part needs 1 or more", s)
	}
	for i, set := range []*dataset.Set{&data.Train, &data.Validation, &data.Test} {
		if *set, err = part([]int{s.Train, s.Validation, s.Test}[i], 3*seed+uint64(i)); err != nil {
			return dataset.Data{}, err
		}
	}
	return data, nil
}

// TestStream is the random stream that Generate gives to the test part.
func TestStream(seed uint64) uint64 { return 3*seed + 2 }

// Fill rounds values into an array.
func Fill(a dataset.Array, values []float64) {
	for i, v := range values {
		a.Values[i] = float32(v)
	}
}

// InParallel calls work for 0 … count − 1, and stops at the first error.
func InParallel(ctx context.Context, count int, work func(i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error { return work(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Counter reports progress, given the samples solved since its last call.
func Counter(progress func(done, total int), total int) func(samples int) {
	done := 0
	return func(samples int) {
		if done += samples; progress != nil {
			progress(done, total)
		}
	}
}

// CheckRoom refuses a data set of so many float32 values, before any is made, if this machine cannot hold it twice over.
func CheckRoom(values float64) error {
	if room := float64(memory.TotalMemory()); room > 0 && 2*4*values > room {
		return fmt.Errorf("the data set would take about %.0f GB, and the limit is %.0f GB, half of this machine's memory: ask for fewer samples or nodes", 4*values/1e9, room/2e9)
	}
	return nil
}
