"""Print one twin's test case as JSON: `twin_case.py SETTINGS`.

The case holds the PyTorch twin's outputs, loss and gradients in float64. A gradient
is too large to store, so it is summed up by its norm, a few entries, and its products
with a few noise tensors. The other twins must agree on every entry, or nothing is printed.
"""

import json
import sys
from typing import Any

import jax
import jax_layers
import jax_peer
import numpy as np
import torch
import torch_fourier
import torch_layers
import torch_peer
import twin_weights
from harness import Settings
from numpy.typing import NDArray

Arrays = dict[str, NDArray[np.float64]]
PROBES = 4


def with_pytorch(s: Settings, tuned: bool) -> Arrays:
    weights, forward = torch_peer.twin(s, twin_weights.values(twin_weights.layout(s)), tuned, torch.float64)
    inputs, targets = (torch.tensor(x).double() for x in twin_weights.samples(s, s["batch"]))
    outputs = forward(weights, inputs, False)
    loss = torch_layers.relative_l2(outputs, targets)
    loss.backward()
    gradients = {name: w.grad for name, w in weights.items() if w.grad is not None}
    gradients = gradients if tuned else torch_fourier.swap_pairs(gradients)
    return {name: x.detach().cpu().numpy() for name, x in (gradients | {"outputs": outputs, "loss": loss}).items()}


def with_jax(s: Settings, tuned: bool) -> Arrays:
    jax.config.update("jax_enable_x64", True)
    weights, forward = jax_peer.twin(s, twin_weights.values(twin_weights.layout(s)), tuned)
    inputs, targets = (jax.numpy.asarray(x, float) for x in twin_weights.samples(s, s["batch"]))

    def loss(w: jax_layers.Weights) -> tuple[jax.Array, jax.Array]:
        outputs = forward(w, inputs, None)
        return jax_layers.relative_l2(outputs, targets), outputs

    (value, outputs), gradients = jax.jit(jax.value_and_grad(loss, has_aux=True))(weights)
    return {name: np.asarray(x) for name, x in (gradients | {"outputs": outputs, "loss": value}).items()}


def rounded(values: Any) -> list[float]:
    return [float(f"{x:.7g}") for x in np.ravel(values)]


def case(s: Settings) -> dict[str, Any]:
    reference = with_pytorch(s, False)
    others = {"pytorch-tuned": with_pytorch(s, True), "jax": with_jax(s, False), "jax-tuned": with_jax(s, True)}
    for peer, other in others.items():
        for name, x in reference.items():
            difference = np.linalg.norm(other[name] - x) / np.linalg.norm(x)
            if not difference < 1e-9:
                sys.exit(f"{name}: {peer} differs from pytorch by {difference:.1e}")
    weights = {}
    for name, w in twin_weights.layout(s).items():
        entry: dict[str, Any] = {"shape": w.shape, "centre": w.centre, "spread": w.spread}
        if name in reference:
            g = reference[name].ravel()
            entry["norm"] = rounded(np.linalg.norm(g))[0]
            entry["entries"] = rounded(g[np.arange(PROBES) * (g.size - 1) // (PROBES - 1)])
            entry["products"] = rounded([g @ twin_weights.noise(f"{name}#{i}", g.shape) for i in range(PROBES)])
        weights[name] = entry
    return {
        "settings": s,
        "loss": float(reference["loss"]),
        "outputs": rounded(reference["outputs"]),
        "weights": weights,
    }


if __name__ == "__main__":
    print(json.dumps(case(json.loads(sys.argv[1])), separators=(",", ":"), allow_nan=False))
