"""Print as JSON what a peer's timed programs compute in float32: `twin_agreement.py PEER < CASE`.

The case has oplab's own weights and data. The gradient is read from Adam's first moment after one step.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import twin_weights
from harness import Settings, take_standard_output
from twin_weights import Values

# The outputs; a step, which gives its loss; and Adam's first moments.
Programs = tuple[Any, Callable[[], float], Callable[[], dict[str, Any]]]


def with_pytorch(peer: str, s: Settings, arrays: Values, data: Values) -> Programs:
    import torch
    import torch_fourier
    import torch_peer

    tuned = "tuned" in peer
    weights, forward = torch_peer.twin(s, arrays, tuned)
    inputs, targets = (torch.tensor(data[name], device=torch_peer.DEVICE) for name in ("inputs", "targets"))
    outputs = torch_peer.predictor(peer, weights, forward)(inputs).cpu()
    step, moments = torch_peer.trainer(peer, weights, forward, (inputs, targets), s["rate"], False)
    return (
        outputs,
        lambda: step(torch.arange(len(inputs), device=inputs.device)).item(),
        lambda: {name: m.cpu() for name, m in (moments() if tuned else torch_fourier.swap_pairs(moments())).items()},
    )


def with_jax(peer: str, s: Settings, arrays: Values, data: Values) -> Programs:
    import jax
    import jax_peer

    jax_peer.open_device()
    weights, forward = jax_peer.twin(s, arrays, "tuned" in peer)
    inputs, targets = (jax.numpy.asarray(data[name]) for name in ("inputs", "targets"))
    outputs = jax.device_get(jax.jit(forward)(weights, inputs, None))
    return (outputs, *jax_peer.trainer(weights, forward, (inputs, targets), s["rate"], None))


def unpack(arrays: dict[str, Any]) -> Values:
    return {name: np.array(a["Values"], np.float32).reshape(a["Shape"]) for name, a in arrays.items()}


def compute(peer: str, case: dict[str, Any]) -> dict[str, Any]:
    s, given = case["settings"], unpack(case["weights"])
    for part in "mean", "spread":
        scales = [given[f"statistics/{name}/{part}"] for name in ("field", "axis", "log_step")]
        given |= {f"features/{part}": np.concatenate(scales), f"target/{part}": given[f"statistics/target/{part}"]}
    arrays = {name: given[name].reshape(w.shape) for name, w in twin_weights.layout(s).items()}
    framework = with_jax if peer.startswith("jax") else with_pytorch
    outputs, step, moments = framework(peer, s, arrays, unpack(case["data"]))
    losses = [step()]
    gradients = {name: (10 * np.asarray(m)).ravel().tolist() for name, m in moments().items()}
    losses += [step() for _ in range(case["steps"] - 1)]
    return {"outputs": np.asarray(outputs).ravel().tolist(), "gradients": gradients, "losses": losses}


if __name__ == "__main__":
    replies = take_standard_output()
    print(json.dumps(compute(sys.argv[1], json.load(sys.stdin)), allow_nan=False), file=replies, flush=True)
