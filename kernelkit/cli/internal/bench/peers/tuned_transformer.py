"""The 1D transformer in oplab's own algebra, for either framework: `ops` is torch_ops or jax_ops.

Weights are centred in place of tokens, the rotary tables are made once, and Fourier
attention never forms its values: Kᵀ(Z·Wv)·Wo = (KᵀZ)·(Wv·Wo).
"""

import math
from types import ModuleType
from typing import Any

import numpy as np
from harness import Settings
from tuned_fourier import Array, Arrays, Doubles, linear


def constants(s: Settings) -> dict[str, Doubles]:
    """All that depends on the mesh alone, which is t = x²."""
    (n,), half = s["grid"], s["width"] // 2
    x = np.linspace(0, 1, n)
    steps = np.diff(x * x)
    mesh = np.stack([x * x, np.log(np.concatenate([steps[:1], steps]))], axis=-1)
    c = {"x": np.tile(x[:, None], (s["batch"], 1, 1)), "mesh": np.tile(mesh, (s["batch"], 1, 1))}
    c["last"] = np.eye(s["channels"] + (1 if s["plain"] else 3))[:, -1:]  # picks a token's position
    for scale in {1, *s["rotary_scales"]}:
        angle = np.outer(scale * n * x, 10000.0 ** (-np.arange(half) / half))[:, None]
        c[f"cos/{scale}"], c[f"sin/{scale}"] = np.cos(angle), np.sin(angle)
    return c


def attend(ops: ModuleType, w: Arrays, c: Arrays, s: Settings, name: str, x: Array, z: Array, scale: int) -> Array:
    """The tokens x [1 or batch, n, width] attend to z [batch, n, any width]. The output's bias is left out."""
    (batch, n, carried), d = z.shape, x.shape[-1]
    heads = w[f"{name}/query/weight"].shape[1] // d

    def project(part: str, tokens: Array, normalised: bool) -> Array:  # [1 or batch, n, heads, width]
        weight = w[f"{name}/{part}/weight"].reshape(-1, heads, d)
        if normalised:
            weight = weight - weight.mean(-1)[..., None]
        y = (tokens.reshape(-1, len(weight)) @ weight.reshape(len(weight), -1)).reshape(-1, n, heads, d)
        return ops.unit_square(y, 1e-5) if normalised else y

    def turn(y: Array) -> Array:
        return ops.stored(ops.rotate(y, c[f"cos/{scale}"], c[f"sin/{scale}"]))

    q, k = turn(project("query", x, not s["galerkin"])), turn(project("key", z, True))
    out = w[f"{name}/out/weight"].reshape(heads, d, d) if f"{name}/out/weight" in w else None
    if s["galerkin"]:
        v = ops.stored(project("value", z, True))
        mixed = k.swapaxes(1, 2).mT @ v.swapaxes(1, 2)
    else:
        value = w[f"{name}/value/weight"].reshape(carried, heads, d).swapaxes(0, 1)
        out = value if out is None else value @ out
        mixed = (k.reshape(batch, n, -1).mT @ ops.stored(z)).reshape(batch, heads, d, carried)
    if out is None:
        mixed = mixed / n
    elif heads == 1:
        mixed = mixed.reshape(-1, len(out[0])) @ (out[0] / n)
    else:
        mixed = (mixed.swapaxes(0, 1).reshape(heads, -1, d) @ (out / n)).reshape(heads, batch, d, d).swapaxes(0, 1)
    return ops.batch_product(q.reshape(len(q), n, -1), mixed.reshape(batch, -1, d))


def feed_forward(ops: ModuleType, w: Arrays, name: str, h: Array) -> Array:
    """Halving the weights is far less to copy than halving the tokens."""
    weights, biases = ops.halves(w[f"{name}/ff/in/weight"], 1), ops.halves(w[f"{name}/ff/in/bias"], 0)
    rows = h.reshape(-1, h.shape[-1])
    gate, value = ops.affine(rows, weights[0], biases[0]), ops.affine(rows, weights[1], biases[1])
    return linear(ops, w, f"{name}/ff/out", ops.gelu(gate) * value).reshape(h.shape)


def forward(ops: ModuleType, w: Arrays, c: Arrays, s: Settings, a: Array, random: Any) -> Array:
    batch, n, _ = a.shape

    def apply(name: str, rows: Array) -> Array:
        return (rows.reshape(-1, rows.shape[-1]) @ w[f"{name}/weight"]).reshape(*rows.shape[:-1], -1)

    if not s["plain"]:
        a = (ops.join([a, c["mesh"]], -1) - ops.fixed(w["features/mean"])) / ops.fixed(w["features/spread"])
    tokens = ops.join([a, c["x"]], -1)
    h = ops.join([apply("embed", tokens), c["x"]], -1)
    # Keys and values skip the embedding and the latent map: (Z·M)·W = Z·(M·W).
    for name, matrix in ("encoder/0", ops.join([w["embed/weight"], c["last"]], -1)), ("cross", w["latent/weight"]):
        w = w | {f"{name}/{part}/weight": matrix @ w[f"{name}/{part}/weight"] for part in ("key", "value")}
    for i, scale in enumerate(s["rotary_scales"]):
        h = h + attend(ops, w, c, s, f"encoder/{i}", h, h if i else tokens, scale)
        h = h + feed_forward(ops, w, f"encoder/{i}", h)
    z = h

    h = apply("query_embed", ops.gelu(ops.waves(2 * math.pi * c["x"][:1] * ops.fixed(w["fourier/frequencies"]))))
    if not s["plain"]:
        h = h + apply("latent", z)
    h = (h + w["cross/out/bias"]) + attend(ops, w, c, s, "cross", h, z, 1)
    h = (h + feed_forward(ops, w, "cross", h)).reshape(batch * n, -1)
    for i in range(s["propagators"]):
        hidden = ops.gelu(apply(f"propagator/{i}/1", ops.gelu(apply(f"propagator/{i}/0", h))))
        h = ops.add_product(h, hidden, w[f"propagator/{i}/2/weight"])
    u = linear(ops, w, "output/1", ops.gelu(apply("output/0", h))).reshape(batch, n, -1)
    return u if s["plain"] else u * ops.fixed(w["target/spread"]) + ops.fixed(w["target/mean"])
