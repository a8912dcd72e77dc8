"""The 1D transformer in JAX, with the settings and inputs of torch_transformer."""

import jax
import jax.numpy as jnp
from harness import Settings
from jax import Array
from jax_layers import Weights, gelu, linear, normalise, perceptron


def rotate(h: Array, phase: Array) -> Array:
    """Rotary encoding, pairing channel i with i + d/2; phase is [tokens]."""
    a, b = jnp.split(h, 2, axis=-1)
    angle = jnp.outer(phase, 10000 ** (-jnp.arange(a.shape[-1]) / a.shape[-1]))
    # Without the barrier XLA would compute the sines afresh for every sample.
    cos, sin = jax.lax.optimization_barrier((jnp.cos(angle), jnp.sin(angle)))
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)


def attend(s: Settings, q: Array, k: Array, v: Array, phase: Array) -> Array:
    """Linear attention over the last two axes, [tokens, width]."""
    k = normalise(k)
    q, v = (q, normalise(v)) if s["galerkin"] else (normalise(q), v)
    return rotate(q, phase) @ (rotate(k, phase).mT @ v / len(phase))


def feed_forward(w: Weights, name: str, h: Array) -> Array:
    gate, value = jnp.split(linear(w, f"{name}/ff/in", h), 2, axis=-1)
    return linear(w, f"{name}/ff/out", gelu(gate) * value)


def forward(w: Weights, s: Settings, a: Array, key: Array | None) -> Array:
    batch, n, _ = a.shape
    x = jnp.linspace(0, 1, n)
    column = jnp.broadcast_to(x[:, None], (batch, n, 1))
    fixed = jax.lax.stop_gradient(w)
    if not s["plain"]:
        steps = jnp.diff(x * x)
        mesh = jnp.stack([x * x, jnp.log(jnp.concatenate([steps[:1], steps]))], axis=-1)
        a = jnp.concatenate([a, jnp.broadcast_to(mesh, (batch, n, 2))], axis=-1)
        a = (a - fixed["features/mean"]) / fixed["features/spread"]
    h = jnp.concatenate([linear(w, "embed", jnp.concatenate([a, column], axis=-1)), column], axis=-1)
    for i, scale in enumerate(s["rotary_scales"]):
        name = f"encoder/{i}"
        q, k, v = linear(w, f"{name}/query", h), linear(w, f"{name}/key", h), linear(w, f"{name}/value", h)
        h += attend(s, q, k, v, scale * n * x)
        h += feed_forward(w, name, h)
    z = linear(w, "latent", h)

    # Positions are the same for every sample, so their embedding is computed once.
    angle = 2 * jnp.pi * x[None, :, None] * fixed["fourier/frequencies"]
    h = linear(w, "query_embed", gelu(jnp.concatenate([jnp.sin(angle), jnp.cos(angle)], axis=-1)))
    if not s["plain"]:
        h += z

    def heads(part: str, source: Array) -> Array:  # [batch, heads, tokens, width]
        return linear(w, f"cross/{part}", source).reshape(len(source), n, s["cross_heads"], -1).swapaxes(1, 2)

    attended = attend(s, heads("query", h), heads("key", z), heads("value", z), n * x)
    h += linear(w, "cross/out", attended.swapaxes(1, 2).reshape(batch, n, -1))
    h += feed_forward(w, "cross", h)
    for i in range(s["propagators"]):
        h += perceptron(w, f"propagator/{i}", h, gelu)
    u = perceptron(w, "output", h, gelu)
    return u if s["plain"] else u * fixed["target/spread"] + fixed["target/mean"]
