"""Training and prediction with the JAX twins, stock or tuned, each one compiled program."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import jax_fourier
import jax_ops
import jax_transformer
import tuned_fourier
import tuned_transformer
import twin_weights
from harness import Settings, Workload, wanted_device
from jax import Array
from jax_layers import Weights, relative_l2
from precision import require_float32

Forward = Callable[[Weights, Array, Array | None], Array]
State = tuple[Weights, Weights, Weights, Array]  # weights, Adam's two moments, step


def open_device() -> str:
    """Put JAX on oplab's device, at oplab's precision. Once a platform is named, JAX fails if it lacks it."""
    jax.config.update("jax_platforms", wanted_device())
    if wanted_device() == "cuda":
        jax.config.update("jax_default_matmul_precision", "highest")
    require_float32(jax.jit(lambda a: a @ a))
    return "cuda" if jax.default_backend() == "gpu" else jax.default_backend()


def twin(s: Settings, arrays: twin_weights.Values, tuned: bool) -> tuple[Weights, Forward]:
    weights = {name: jnp.asarray(x, float) for name, x in arrays.items()}
    if not tuned:
        stock = jax_transformer.forward if s["model"] == "transformer" else jax_fourier.forward
        return weights, lambda w, a, key: stock(w, s, a, key)
    model = tuned_transformer if s["model"] == "transformer" else tuned_fourier
    c = {name: jnp.asarray(x, float) for name, x in model.constants(s).items()}
    return weights, lambda w, a, key: model.forward(jax_ops, w, c, s, a, key)


def trainer(
    weights: Weights, forward: Forward, data: tuple[Array, Array], rate: float, batch: int | None
) -> tuple[Callable[[], float], Callable[[], Weights]]:
    """The step, and a way to read Adam's first moments. With no batch it takes all samples, and no dropout."""

    @partial(jax.jit, donate_argnums=0)
    def update(state: State, inputs: Array, targets: Array) -> tuple[State, Array]:
        w, mean, square, step = state
        dropout = None
        if batch is not None:
            choice, dropout = jax.random.split(jax.random.key(step))
            chosen = jax.random.randint(choice, (batch,), 0, len(inputs))
            inputs, targets = inputs[chosen], targets[chosen]
        loss, grad = jax.value_and_grad(lambda w: relative_l2(forward(w, inputs, dropout), targets))(w)
        step += 1
        mean = {name: 0.9 * mean[name] + 0.1 * g for name, g in grad.items()}
        square = {name: 0.999 * square[name] + 0.001 * g * g for name, g in grad.items()}
        pace, correction = rate / (1 - 0.9**step), 1 - 0.999**step
        w = {name: x - pace * mean[name] / (jnp.sqrt(square[name] / correction) + 1e-8) for name, x in w.items()}
        return (w, mean, square, step), loss

    state = (weights, jax.tree.map(jnp.zeros_like, weights), jax.tree.map(jnp.zeros_like, weights), jnp.int32(0))

    def step() -> float:
        nonlocal state
        state, loss = jax.block_until_ready(update(state, *data))
        return float(loss)

    return step, lambda: state[1]


def work(peer: str, s: Settings) -> Workload:
    device = open_device()
    weights, forward = twin(s, twin_weights.values(twin_weights.layout(s)), "tuned" in peer)
    inputs, targets = map(jnp.asarray, twin_weights.samples(s, s["samples"]))
    if s["predict"]:
        predict = jax.jit(forward)
        return Workload(lambda: jax.device_get(predict(weights, inputs, None)), device=device)
    return Workload(trainer(weights, forward, (inputs, targets), s["rate"], s["batch"])[0], device=device)
