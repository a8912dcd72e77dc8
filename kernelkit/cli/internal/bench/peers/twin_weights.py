"""Names, shapes and values of the twins' weights, which the Go models share.

Values come from a formula, so that a test in Go can make the same ones without
storing them. Linear weights are stored [in, out].
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np
from harness import Settings
from numpy.typing import NDArray

# Weights that are not trained. The last four stand for the training set's statistics.
FIXED = {"fourier/frequencies", "features/mean", "features/spread", "target/mean", "target/spread"}


def noise(name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Uniform values on [-1, 1): SplitMix64 seeded with the CRC-32 of name, top 24 bits."""
    count = np.arange(1, math.prod(shape) + 1, dtype=np.uint64)
    z = np.uint64(zlib.crc32(name.encode())) + count * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return ((z >> np.uint64(40)) / 2.0**23 - 1).astype(np.float32).reshape(shape)


@dataclass(frozen=True)
class Weight:
    """A tensor whose values are centre + spread * noise."""

    shape: tuple[int, ...]
    spread: float
    centre: float = 0.0


Layout = dict[str, Weight]
Values = dict[str, NDArray[np.float32]]


def values(weights: Layout) -> Values:
    return {
        name: (w.centre + w.spread * noise(name, w.shape).astype(np.float64)).astype(np.float32)
        for name, w in weights.items()
    }


def linear(name: str, inputs: int, outputs: int, bias: bool = True, gain: float = 1.0) -> Layout:
    spread = gain / math.sqrt(inputs)
    weights = {f"{name}/weight": Weight((inputs, outputs), spread)}
    if bias:
        weights[f"{name}/bias"] = Weight((outputs,), spread)
    return weights


def norm(name: str, width: int) -> Layout:
    return {f"{name}/scale": Weight((width,), 0.1, 1.0), f"{name}/shift": Weight((width,), 0.1)}


def transformer_layout(s: Settings) -> Layout:
    d, heads = s["width"], s["cross_heads"]
    small = 1 / math.sqrt(d)  # the size of a near-identity block, which keeps attention tame

    def feed_forward(name: str) -> Layout:
        return linear(f"{name}/ff/in", d, 2 * d) | linear(f"{name}/ff/out", d, d)

    features = s["channels"] if s["plain"] else s["channels"] + 2  # time and log step join them
    w = linear("embed", features + 1, d - 1, bias=False)
    if not s["plain"]:
        for name, count in ("features", features), ("target", s["outputs"]):
            w |= {f"{name}/mean": Weight((count,), 0.5), f"{name}/spread": Weight((count,), 0.5, 2.0)}
    for i in range(len(s["rotary_scales"])):
        for part, gain in ("query", 1.0), ("key", 1.0), ("value", small):
            w |= linear(f"encoder/{i}/{part}", d, d, bias=False, gain=gain)
        w |= feed_forward(f"encoder/{i}")
    w |= linear("latent", d, d, bias=False)
    w["fourier/frequencies"] = Weight((1, d), 2 * math.sqrt(3))
    w |= linear("query_embed", 2 * d, d, bias=False)
    for part in "query", "key", "value":
        w |= linear(f"cross/{part}", d, heads * d, bias=False, gain=small)
    w |= linear("cross/out", heads * d, d) | feed_forward("cross")
    for i in range(s["propagators"]):
        for j in range(3):
            w |= linear(f"propagator/{i}/{j}", d, d, bias=False)
    return w | linear("output/0", d, d // 2, bias=False) | linear("output/1", d // 2, s["outputs"])


def fourier_layout(s: Settings) -> Layout:
    model, stages, axes = s["model"], s["stages"], len(s["grid"])
    width, features = stages[0]["width"], s["channels"] + axes
    if model == "sfno-eps2":
        w = linear("lift/0", features, width)
    else:
        w = linear("lift/0", features, width // 2) | linear("lift/1", width // 2, width)
    first = 0
    for number, stage in enumerate(stages):
        if number > 0:
            w |= norm(f"transition/{number}/norm", width)
            w |= linear(f"transition/{number}/linear", width, stage["width"])
        width, m = stage["width"], stage["modes"]
        modes = (m, 2 * m) if axes == 2 else (m,)  # columns 0..m-1, then rows -m..m-1
        for block in (f"block/{first + i}" for i in range(stage["blocks"])):
            w[f"{block}/spectral/weight"] = Weight((*modes, width, 2, width), 1 / math.sqrt(width))
            w |= linear(f"{block}/pointwise", width, width)
            if model != "fno":
                w |= linear(f"{block}/mlp/0", width, 4 * width) | linear(f"{block}/mlp/1", 4 * width, width)
            for name in {"fno": [], "sfno": ["norm"]}.get(model, ["norm1", "norm2"]):
                w |= norm(f"{block}/{name}", width)
        first += stage["blocks"]
    if model == "sfno-eps2" or s["outputs"] > 1:
        return w | linear("project/0", width, s["outputs"])
    return w | linear("project/0", width, width // 2) | linear("project/1", width // 2, s["outputs"])


def layout(s: Settings) -> Layout:
    return transformer_layout(s) if s["model"] == "transformer" else fourier_layout(s)


def samples(s: Settings, count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Inputs and targets, both [count, *grid, channels]."""
    return noise("inputs", (count, *s["grid"], s["channels"])), noise("targets", (count, *s["grid"], s["outputs"]))
