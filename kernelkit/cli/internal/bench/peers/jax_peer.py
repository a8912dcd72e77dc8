"""Training and prediction with the JAX twins, each one compiled program."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import jax_fourier
import jax_transformer
import twin_weights
from harness import Settings
from jax import Array
from jax_layers import Weights, relative_l2

State = tuple[Weights, Weights, Weights, Array]  # weights, Adam's two moments, step


def twin(s: Settings) -> tuple[Weights, Callable[[Weights, Array, Array | None], Array]]:
    forward = jax_transformer.forward if s["model"] == "transformer" else jax_fourier.forward
    weights = {name: jnp.asarray(x) for name, x in twin_weights.values(twin_weights.layout(s)).items()}
    return weights, lambda w, a, key: forward(w, s, a, key)


def work(s: Settings) -> Callable[[], object]:
    weights, forward = twin(s)
    inputs, targets = map(jnp.asarray, twin_weights.samples(s, s["samples"]))
    if s["predict"]:
        predict, batch = jax.jit(forward), inputs[: s["batch"]]
        return lambda: jax.device_get(predict(weights, batch, None))

    @partial(jax.jit, donate_argnums=0)
    def update(state: State, inputs: Array, targets: Array) -> tuple[State, Array]:
        w, mean, square, step = state
        choice, dropout = jax.random.split(jax.random.key(step))
        chosen = jax.random.randint(choice, (s["batch"],), 0, len(inputs))
        loss, grad = jax.value_and_grad(lambda w: relative_l2(forward(w, inputs[chosen], dropout), targets[chosen]))(w)
        step += 1
        mean = {name: 0.9 * mean[name] + 0.1 * g for name, g in grad.items()}
        square = {name: 0.999 * square[name] + 0.001 * g * g for name, g in grad.items()}
        rate, correction = s["rate"] / (1 - 0.9**step), 1 - 0.999**step
        w = {name: x - rate * mean[name] / (jnp.sqrt(square[name] / correction) + 1e-8) for name, x in w.items()}
        return (w, mean, square, step), loss

    state = (weights, jax.tree.map(jnp.zeros_like, weights), jax.tree.map(jnp.zeros_like, weights), jnp.int32(0))

    def step() -> float:
        nonlocal state
        state, loss = jax.block_until_ready(update(state, inputs, targets))
        return float(loss)

    return step
