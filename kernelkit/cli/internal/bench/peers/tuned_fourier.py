"""The Fourier models in oplab's own algebra, for either framework: `ops` is torch_ops or jax_ops.

A field is a matrix [columns·rows·batch, channels]. With the grid outermost, each transform is
a product with a truncated DFT matrix, and none needs the field transposed.
"""

import math
from types import ModuleType
from typing import Any

import numpy as np
from harness import Settings
from numpy.typing import NDArray

Array = Any  # the framework's own
Arrays = dict[str, Array]
Doubles = NDArray[np.float64]


def real_dft(n: int, modes: int) -> tuple[Doubles, Doubles]:
    """From n real values to the frequencies 0 … modes−1, as [l, 2], and back."""
    angle = 2 * np.pi * np.outer(np.arange(modes), np.arange(n)) / n
    there = np.stack([np.cos(angle), -np.sin(angle)], axis=1).reshape(-1, n)
    copies = np.where(2 * np.arange(modes) % n == 0, 1, 2).repeat(2)
    return there, there.T * copies / n


def complex_dft(n: int, modes: int) -> tuple[Doubles, Doubles]:
    """From n complex values, as [2, n], to the frequencies −modes … modes−1, as [k, 2], and back."""
    angle = 2 * np.pi * np.outer(np.arange(-modes, modes), np.arange(n)) / n
    cos, sin = np.cos(angle), np.sin(angle)
    there = np.stack([np.hstack([cos, sin]), np.hstack([-sin, cos])], axis=1).reshape(-1, 2 * n)
    return np.tile(there, (modes, 1, 1)), np.tile(there.T / n, (modes, 1, 1))


def constants(s: Settings) -> dict[str, Doubles]:
    """All that depends on the grid alone."""
    padded = [n + s["padding"] for n in s["grid"]]
    positions = np.meshgrid(*(np.linspace(0, 1, n) for n in s["grid"]), indexing="ij")
    frame = np.stack([np.pad(x, (0, s["padding"])).T for x in [*positions, np.ones(s["grid"])]], axis=-1)
    c = {"frame": frame.reshape(-1, 1, len(padded) + 1).repeat(s["batch"], axis=1)}
    for m in {stage["modes"] for stage in s["stages"]}:
        c[f"columns/{m}"], c[f"columns_back/{m}"] = real_dft(padded[-1], m)
        ones = np.zeros((m * 2 * m if len(padded) == 2 else m, 2, 1, 1))  # the DFT of a field of ones
        ones[m if len(padded) == 2 else 0, 0] = math.prod(padded)
        c[f"ones/{m}"] = ones
        if len(padded) == 2:
            c[f"rows/{m}"], c[f"rows_back/{m}"] = complex_dft(padded[0], m)
    return c


def mix(ops: ModuleType, w: Arrays, c: Arrays, s: Settings, name: str, v: Array) -> Array:
    """Kv + Wv + b. The bias joins the mean's frequency, where its gradient needs no sum over the field."""
    v, weight = ops.stored(v), w[f"{name}/spectral/weight"]
    m, batch, width, out = len(weight), s["batch"], v.shape[-1], weight.shape[-1]
    there, back = c[f"columns/{m}"], c[f"columns_back/{m}"]
    y = there @ v.reshape(len(back), -1)  # [l, 2, rows, batch, width]
    if len(s["grid"]) == 2:
        y = c[f"rows/{m}"] @ y.reshape(m, -1, batch * width)  # [l, k, 2, batch, width]
    products = y.reshape(-1, 2 * batch, width) @ weight.reshape(-1, width, 2 * out)
    of_real, of_imaginary = ops.halves(products.reshape(-1, 2, batch, 2 * out), 1)
    (rr, ri), (ir, ii) = ops.halves(of_real, -1), ops.halves(of_imaginary, -1)
    y = ops.join([rr - ii, ri + ir], 1) + c[f"ones/{m}"] * w[f"{name}/pointwise/bias"]
    if len(s["grid"]) == 2:
        y = c[f"rows_back/{m}"] @ y.reshape(m, -1, batch * out)
    return ops.add_product((back @ y.reshape(2 * m, -1)).reshape(-1, out), v, w[f"{name}/pointwise/weight"])


def linear(ops: ModuleType, w: Arrays, name: str, v: Array) -> Array:
    return ops.affine(v, w[f"{name}/weight"], w[f"{name}/bias"])


def layer_norm(ops: ModuleType, w: Arrays, name: str, v: Array, epsilon: float = 1e-5) -> Array:
    return ops.layer_norm(v, w[f"{name}/scale"], w[f"{name}/shift"], epsilon)


def norm_then_mlp(ops: ModuleType, w: Arrays, name: str, v: Array) -> Array:
    """Normalised channels sum to zero, so one matrix holds the scale, the shift, the weight and the bias."""
    weight = w[f"{name}/mlp/0/weight"]
    scaled = w[f"{name}/norm2/scale"][:, None] * weight
    bias = w[f"{name}/norm2/shift"][None] @ weight + w[f"{name}/mlp/0/bias"]
    folded = scaled + (bias - scaled.sum(0)) / len(weight)
    return linear(ops, w, f"{name}/mlp/1", ops.gelu((1 + ops.normalise(v, 1e-5)) @ folded))


def folded_end(w: Arrays, s: Settings, last: int) -> Arrays:
    """The last block's weights times the projection's, where that is narrow. Otherwise nothing."""
    matrix = w["project/0/weight"]
    if s["model"] == "fno":
        layers = [f"block/{last}/spectral", f"block/{last}/pointwise"]
    elif s["model"] == "sfno-eps1" and 4 * matrix.shape[1] <= len(matrix):
        layers = [f"block/{last}/mlp/1"]
    else:
        return {}
    folded = {f"{name}/weight": w[f"{name}/weight"] @ matrix for name in layers}
    return folded | {f"{layers[-1]}/bias": w[f"{layers[-1]}/bias"] @ matrix + w["project/0/bias"]}


def block(ops: ModuleType, w: Arrays, c: Arrays, s: Settings, index: int, v: Array, random: Any) -> Array:
    name, last = f"block/{index}", sum(stage["blocks"] for stage in s["stages"]) - 1
    if s["model"] == "fno":
        v = mix(ops, w, c, s, name, v)
        return v if index == last else ops.relu(v)
    if s["model"] == "sfno":
        hidden = linear(ops, w, f"{name}/mlp/0", ops.gelu(mix(ops, w, c, s, name, v)))
        return layer_norm(ops, w, f"{name}/norm", linear(ops, w, f"{name}/mlp/1", ops.gelu(hidden)))
    random = random if s["model"] == "sfno-eps2" else None

    def drop_path(draw: int, branch: Array) -> Array:
        samples = branch.reshape(-1, s["batch"], branch.shape[-1])
        rate = 0.3 * index / max(last, 1)
        return ops.drop(random, 3 * index + draw, samples, rate, (s["batch"], 1)).reshape(branch.shape)

    z = mix(ops, w, c, s, name, layer_norm(ops, w, f"{name}/norm1", v))
    v = v + drop_path(1, ops.gelu(ops.drop(random, 3 * index, z, 0.1, z.shape)))
    branch = drop_path(2, norm_then_mlp(ops, w, name, v))
    return v + branch if branch.shape == v.shape else ops.add_product(branch, v, w["project/0/weight"])


def forward(ops: ModuleType, w: Arrays, c: Arrays, s: Settings, a: Array, random: Any) -> Array:
    """`random` draws v2's dropout; None means evaluation."""
    # Padding comes first, while there are few channels. It stays zero because each bias is
    # one more row of its matrix, for a channel that is 1 inside the domain.
    a = ops.pad(a, s["padding"]).swapaxes(0, -2)
    v = ops.join([a.reshape(-1, s["batch"], s["channels"]), c["frame"]], -1)
    v = v.reshape(-1, v.shape[-1])
    inside = v[:, -1:]
    v = v @ ops.join([w["lift/0/weight"], w["lift/0/bias"][None]], 0)
    if "lift/1/weight" in w:
        v = ops.join([ops.relu(v), inside], -1) @ ops.join([w["lift/1/weight"], w["lift/1/bias"][None]], 0)
    folded = folded_end(w, s, sum(stage["blocks"] for stage in s["stages"]) - 1)
    index, w = 0, w | folded
    for number, stage in enumerate(s["stages"]):
        if number > 0:
            v = layer_norm(ops, w, f"transition/{number}/norm", v, 1e-6)
            v = linear(ops, w, f"transition/{number}/linear", v)
        for _ in range(stage["blocks"]):
            v, index = block(ops, w, c, s, index, v, random), index + 1
    if not folded:
        v = linear(ops, w, "project/0", v)
    if "project/1/weight" in w:
        v = linear(ops, w, "project/1", ops.relu(v))
    unpadded = (slice(None), *(slice(n) for n in s["grid"]))
    return v.reshape(*a.shape[:-1], -1).swapaxes(0, -2)[unpadded]
