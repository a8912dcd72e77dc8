"""What the tuned twins ask of JAX. torch_ops has the same functions."""

import jax
import jax.numpy as jnp
import jax_fourier
from jax import Array

relu, join, fixed, drop = jax.nn.relu, jnp.concatenate, jax.lax.stop_gradient, jax_fourier.drop


def stored(x: Array) -> Array:
    """Keep XLA from computing x afresh in each loop that reads it."""
    return jax.lax.optimization_barrier(x)


@jax.custom_vjp
def gelu(x: Array) -> Array:
    """With erf, which XLA computes far sooner than the erfc of jax.nn.gelu."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))


def gelu_slope(x: Array, v: Array) -> tuple[Array]:
    """From x alone, so that the forward pass keeps nothing else."""
    density = jnp.exp(-0.5 * x * x) * (2 * jnp.pi) ** -0.5
    return (v * (0.5 * (1 - jax.lax.erf(x * -(0.5**0.5))) + x * density),)


gelu.defvjp(lambda x: (gelu(x), x), gelu_slope)


def halves(x: Array, axis: int) -> list[Array]:
    return jnp.split(x, 2, axis)


def pad(x: Array, cells: int) -> Array:
    """Add zeros after each axis of the grid."""
    return jnp.pad(x, [(0, 0), *[(0, cells)] * (x.ndim - 2), (0, 0)])


@jax.custom_vjp
def add_bias(x: Array, bias: Array) -> Array:
    return x + bias


def add_bias_backward(_: None, v: Array) -> tuple[Array, Array]:
    """Sums here are products with a vector, which XLA vectorises."""
    v = stored(v)
    return v, stored(jnp.ones(len(v), v.dtype)) @ v


add_bias.defvjp(lambda x, bias: (x + bias, None), add_bias_backward)


def affine(x: Array, weight: Array, bias: Array) -> Array:
    return add_bias(x @ weight, bias)


def add_product(y: Array, a: Array, b: Array) -> Array:
    return y + a @ b


def batch_product(a: Array, b: Array) -> Array:
    """a [1 or batch, m, k] times b [batch, k, n]."""
    return a @ b


def channel_mean(x: Array) -> Array:
    d = x.shape[-1]
    return (stored(x.reshape(-1, d)) @ stored(jnp.full(d, 1 / d, x.dtype))).reshape(*x.shape[:-1], 1)


@jax.custom_vjp
def centre(x: Array) -> Array:
    return x - channel_mean(x)


centre.defvjp(lambda x: (centre(x), None), lambda _, v: (centre(v),))


@jax.custom_vjp
def unit_square(x: Array, epsilon: float) -> Array:
    """Scale channels that are centred already."""
    return unit_square_forward(x, epsilon)[0]


def unit_square_forward(x: Array, epsilon: float) -> tuple[Array, tuple[Array, Array]]:
    r = jax.lax.rsqrt(channel_mean(x * x) + epsilon)
    return x * r, (x, r)


def unit_square_backward(kept: tuple[Array, Array], v: Array) -> tuple[Array, None]:
    x, r = kept
    return r * (v - x * stored(channel_mean(v * x) * r * r)), None


unit_square.defvjp(unit_square_forward, unit_square_backward)


def normalise(x: Array, epsilon: float) -> Array:
    return unit_square(centre(x), epsilon)


def layer_norm(x: Array, scale: Array, shift: Array, epsilon: float) -> Array:
    return normalise(x, epsilon) * scale + shift


def rotate(x: Array, cos: Array, sin: Array) -> Array:
    a, b = jnp.split(x, 2, -1)
    return join([a * cos - b * sin, b * cos + a * sin], -1)


def waves(angle: Array) -> Array:
    return stored(join([jnp.sin(angle), jnp.cos(angle)], -1))
