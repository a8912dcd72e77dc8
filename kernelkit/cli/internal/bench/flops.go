package bench

// nodes counts the grid's nodes, with padding after each axis.
func (t twin) nodes(padding int) int {
	count := 1
	for _, n := range t.Grid {
		count *= n + padding
	}
	return count
}

// flops counts the operations in the matrix products of one run, for the model as its
// equations read, with truncated DFT matrices. The thin first and last layers are left out.
// Training repeats a product for each of its two factors that needs a gradient.
func (t twin) flops() float64 {
	var learned, transforms int // multiply-adds for one sample
	if t.Stages == nil {
		// In units of one width × width map of every token. Attention is Q, K, V, KᵀV and Q·(KᵀV).
		const attention, feedForward, latent = 5, 3, 1
		maps := len(t.RotaryScales)*(attention+feedForward) + latent + t.CrossHeads*(attention+1) + feedForward + 3*t.Propagators
		learned = maps * t.nodes(0) * t.Width * t.Width
	}
	for _, s := range t.Stages {
		nodes, rows, frequencies := t.nodes(t.Padding), t.Grid[0]+t.Padding, 2*s.Modes*s.Modes
		pointwise := 9 // W, and the MLP's two maps at four times the width
		if t.Model == "fno" {
			pointwise = 1
		}
		learned += s.Blocks * (pointwise*nodes + 4*frequencies) * s.Width * s.Width
		transforms += s.Blocks * 2 * (2*s.Modes*nodes + 4*frequencies*rows) * s.Width
	}
	if t.Predict {
		return 2 * float64(t.Batch) * float64(learned+transforms)
	}
	return 2 * float64(t.Batch) * float64(3*learned+2*transforms)
}
