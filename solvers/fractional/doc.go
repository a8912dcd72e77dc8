// Package fractional solves time-fractional equations of order 0 < α ≤ 1, and
// computes fractional derivatives, integrals and Mittag-Leffler functions.
//
// Throughout, D is the tempered Caputo derivative
//
//	D u = e^(−σt)·D^α[e^(σt)·u],   D^α v = 1/Γ(1−α) ∫₀ᵗ (t − s)^(−α)·v′(s) ds,
//
// which is the Caputo derivative when σ = 0, and u′ + σu when α = 1.
//
// Functions of time are slices of values on a mesh t: any increasing times, of
// which t[0] is the lower limit of the integrals. Results have one value for
// each node.
//
// [Equation] solves D u = μu + f, [Neuron] is the leaky integrate-and-fire
// neuron, and [Diffusion] solves D u = μ·u_xx + f.
package fractional
