"""FNO, sFNO and sFNO+ε v1 and v2 in JAX, with real FFTs. Fields are [batch, *grid, channels]."""

import jax
import jax.numpy as jnp
from harness import Settings
from jax import Array
from jax_layers import Weights, gelu, layer_norm, linear, perceptron


def spectral(w: Weights, block: str, v: Array) -> Array:
    pairs = w[f"{block}/spectral/weight"]
    weight, m = jax.lax.complex(pairs[..., 0, :], pairs[..., 1, :]), len(pairs)
    if v.ndim == 3:
        return jnp.fft.irfft(jnp.einsum("bli,lio->blo", jnp.fft.rfft(v, axis=1)[:, :m], weight), v.shape[1], axis=1)
    batch, rows, columns, channels = v.shape
    # Dropping columns between the two passes spares the row FFT most of its work.
    spectrum = jnp.fft.fft(jnp.fft.rfft(v, axis=2)[:, :, :m], axis=1)
    mixed = jnp.einsum("bkli,lkio->bklo", jnp.concatenate([spectrum[:, -m:], spectrum[:, :m]], axis=1), weight)
    gap = jnp.zeros((batch, rows - 2 * m, m, channels), mixed.dtype)
    spectrum = jnp.concatenate([mixed[:, m:], gap, mixed[:, :m]], axis=1)
    return jnp.fft.irfft(jnp.fft.ifft(spectrum, axis=1), columns, axis=2)


def drop(key: Array | None, draw: int, x: Array, rate: float, shape: tuple[int, ...]) -> Array:
    if key is None or rate == 0:
        return x
    return jnp.where(jax.random.bernoulli(jax.random.fold_in(key, draw), 1 - rate, shape), x / (1 - rate), 0)


def block(w: Weights, s: Settings, index: int, v: Array, key: Array | None) -> Array:
    name, last = f"block/{index}", sum(stage["blocks"] for stage in s["stages"]) - 1

    def mix(z: Array) -> Array:
        return spectral(w, name, z) + linear(w, f"{name}/pointwise", z)

    if s["model"] == "fno":
        return mix(v) if index == last else jax.nn.relu(mix(v))
    if s["model"] == "sfno":
        return layer_norm(w, f"{name}/norm", perceptron(w, f"{name}/mlp", gelu(mix(v)), gelu))
    key = key if s["model"] == "sfno-eps2" else None
    rate, each_sample = 0.3 * index / max(last, 1), (len(v),) + (1,) * (v.ndim - 1)
    branch = gelu(drop(key, 3 * index, mix(layer_norm(w, f"{name}/norm1", v)), 0.1, v.shape))
    v = v + drop(key, 3 * index + 1, branch, rate, each_sample)
    branch = perceptron(w, f"{name}/mlp", layer_norm(w, f"{name}/norm2", v), gelu)
    return v + drop(key, 3 * index + 2, branch, rate, each_sample)


def forward(w: Weights, s: Settings, a: Array, key: Array | None) -> Array:
    """The key draws v2's dropout; None means evaluation."""
    grid = a.shape[1:-1]
    coordinates = jnp.stack(jnp.meshgrid(*(jnp.linspace(0, 1, n) for n in grid), indexing="ij"), axis=-1)
    features = jnp.concatenate([a, jnp.broadcast_to(coordinates, (len(a), *coordinates.shape))], axis=-1)
    v = jnp.pad(perceptron(w, "lift", features, jax.nn.relu), [(0, 0), *[(0, s["padding"])] * len(grid), (0, 0)])
    index = 0
    for number, stage in enumerate(s["stages"]):
        if number > 0:
            v = linear(w, f"transition/{number}/linear", layer_norm(w, f"transition/{number}/norm", v, 1e-6))
        for _ in range(stage["blocks"]):
            v, index = block(w, s, index, v, key), index + 1
    inside = (slice(None), *(slice(n) for n in grid))
    return perceptron(w, "project", v[inside], jax.nn.relu)
