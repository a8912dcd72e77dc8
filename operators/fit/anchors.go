package fit

import (
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

const (
	mostAnchors = 1024
	// Anchors are chosen from the points of the first samples, until there are poolPoints.
	poolPoints = 1 << 16
)

// cloud gathers one side's training points: their bounding box, and a pool to choose anchors from.
type cloud struct {
	low, high []float32
	pool      [][]float32
	each      int // in a sample
}

func (c *cloud) add(points dataset.Array) {
	if points.Len() == 0 {
		return
	}
	rank := len(points.Shape)
	c.each = points.Shape[rank-2]
	for sample := range slices.Chunk(points.Values, c.each*points.Shape[rank-1]) {
		pooled := len(c.pool) < poolPoints
		for point := range slices.Chunk(sample, points.Shape[rank-1]) {
			if isNaN(point[0]) {
				continue
			}
			if c.include(point); pooled {
				c.pool = append(c.pool, slices.Clone(point))
			}
		}
	}
}

func (c *cloud) include(point []float32) {
	if c.low == nil {
		c.low, c.high = slices.Clone(point), slices.Clone(point)
	}
	for i, x := range point {
		c.low[i], c.high[i] = min(c.low[i], x), max(c.high[i], x)
	}
}

// boxes gives each side's points a map to the unit cube, and anchors there. Two sides
// with as many coordinates share a box. Points that lie within the cube beside a grid stay as they are.
func (v *survey) boxes() (map[string]dataset.Array, error) {
	weights := map[string]dataset.Array{}
	for side, c := range v.clouds {
		if c.low == nil {
			continue
		}
		box, other := cloud{low: slices.Clone(c.low), high: slices.Clone(c.high)}, v.clouds[1-side]
		switch besideGrid := other.low == nil && v.TargetGrid != nil && v.axes() == v.targetAxes(); {
		case len(other.low) == len(c.low):
			box.include(other.low)
			box.include(other.high)
		case besideGrid && slices.Min(c.low) >= 0 && slices.Max(c.high) <= 1:
			box.include(make([]float32, len(c.low)))
			box.include(slices.Repeat([]float32{1}, len(c.low)))
		}
		span := dataset.Zeros(len(box.low))
		for i, low := range box.low {
			if span.Values[i] = box.high[i] - low; span.Values[i] == 0 {
				span.Values[i] = max(1, low, -low)
			} else if span.Values[i] < 1e-4*max(low, -low) {
				return nil, fmt.Errorf("coordinate %d of the points spans only %.3g at %.8g, so float32 cannot tell them apart: subtract that offset", i, span.Values[i], low)
			}
		}
		name := statistics + pointSides[side]
		weights[name+"/mean"], weights[name+"/spread"] = dataset.Array{Shape: span.Shape, Values: box.low}, span
		for _, point := range c.pool {
			for i := range point {
				point[i] = (point[i] - box.low[i]) / span.Values[i]
			}
		}
		weights[name+"/anchors"] = farthest(c.pool, min(2*c.each, mostAnchors))
	}
	return weights, nil
}

// farthest picks up to count distinct points, each as far as can be from those before it, whatever their order.
func farthest(points [][]float32, count int) dataset.Array {
	slices.SortFunc(points, slices.Compare)
	points = slices.CompactFunc(points, slices.Equal)
	picked := dataset.Array{Shape: []int{min(count, len(points)), len(points[0])}}
	squares := slices.Repeat([]float32{math.MaxFloat32}, len(points))
	next := 0
	for range picked.Len() {
		last := points[next]
		picked.Values, next = append(picked.Values, last...), 0
		for j, point := range points {
			var square float32
			for i, x := range point {
				square += float32((x - last[i]) * (x - last[i])) // rounded, so that every processor picks alike
			}
			if squares[j] = min(squares[j], square); squares[j] > squares[next] {
				next = j
			}
		}
	}
	return picked
}
