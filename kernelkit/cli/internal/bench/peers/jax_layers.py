"""Layers that the JAX twins share."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

Weights = dict[str, Array]


def gelu(x: Array) -> Array:
    return jax.nn.gelu(x, approximate=False)


def linear(w: Weights, name: str, x: Array) -> Array:
    y = x @ w[f"{name}/weight"]
    return y + w[f"{name}/bias"] if f"{name}/bias" in w else y


def normalise(x: Array, epsilon: float = 1e-5) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + epsilon)


def layer_norm(w: Weights, name: str, x: Array, epsilon: float = 1e-5) -> Array:
    return normalise(x, epsilon) * w[f"{name}/scale"] + w[f"{name}/shift"]


def perceptron(w: Weights, name: str, x: Array, activation: Callable[[Array], Array]) -> Array:
    """The linear maps name/0, name/1 and so on, with the activation between them."""
    depth = sum(key.startswith(f"{name}/") and key.endswith("/weight") for key in w)
    for i in range(depth):
        x = linear(w, f"{name}/{i}", activation(x) if i else x)
    return x


def relative_l2(prediction: Array, target: Array) -> Array:
    def norms(x: Array) -> Array:
        return jnp.linalg.norm(x.reshape(len(x), -1), axis=1)

    return jnp.mean(norms(prediction - target) / norms(target))
