"""The 1D transformer in PyTorch: the thesis's when "plain" is set, else the small one of the CPU presets.

Inputs are [batch, tokens, channels], less the position. The mesh is t = x².
"""

import math

import torch
import torch.nn.functional as F
from harness import Settings
from torch import Tensor
from torch_layers import Weights, linear, perceptron


def normalise(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def rotate(h: Tensor, phase: Tensor) -> Tensor:
    """Rotary encoding, pairing channel i with i + d/2; phase is [tokens]."""
    half = h.shape[-1] // 2
    angle = phase[:, None] * 10000 ** (-torch.arange(half, dtype=h.dtype, device=h.device) / half)
    cos, sin = angle.cos(), angle.sin()
    a, b = h.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], dim=-1)


def attend(s: Settings, q: Tensor, k: Tensor, v: Tensor, phase: Tensor) -> Tensor:
    """Linear attention over the last two axes, [tokens, width]."""
    q, k, v = (q, normalise(k), normalise(v)) if s["galerkin"] else (normalise(q), normalise(k), v)
    return rotate(q, phase) @ (rotate(k, phase).mT @ v / k.shape[-2])


def feed_forward(w: Weights, name: str, h: Tensor) -> Tensor:
    gate, value = linear(w, f"{name}/ff/in", h).chunk(2, dim=-1)
    return linear(w, f"{name}/ff/out", F.gelu(gate) * value)


def forward(w: Weights, s: Settings, a: Tensor, training: bool) -> Tensor:
    batch, n, _ = a.shape
    x = torch.linspace(0, 1, n, dtype=a.dtype, device=a.device)
    column = x[:, None].expand(batch, n, 1)
    if not s["plain"]:
        steps = (x * x).diff()
        mesh = torch.stack([x * x, torch.cat([steps[:1], steps]).log()], dim=-1)
        a = (torch.cat([a, mesh.expand(batch, n, 2)], dim=-1) - w["features/mean"]) / w["features/spread"]
    h = torch.cat([linear(w, "embed", torch.cat([a, column], dim=-1)), column], dim=-1)
    for i, scale in enumerate(s["rotary_scales"]):
        q, k, v = (linear(w, f"encoder/{i}/{part}", h) for part in ("query", "key", "value"))
        h = h + attend(s, q, k, v, scale * n * x)
        h = h + feed_forward(w, f"encoder/{i}", h)
    z = linear(w, "latent", h)

    # Positions are the same for every sample, so their embedding is computed once.
    angle = 2 * math.pi * x[None, :, None] * w["fourier/frequencies"]
    h = linear(w, "query_embed", F.gelu(torch.cat([angle.sin(), angle.cos()], dim=-1)))
    if not s["plain"]:
        h = h + z

    def heads(part: str, source: Tensor) -> Tensor:  # [batch, heads, tokens, width]
        return linear(w, f"cross/{part}", source).unflatten(-1, (s["cross_heads"], -1)).transpose(1, 2)

    attended = attend(s, heads("query", h), heads("key", z), heads("value", z), n * x)
    h = h + linear(w, "cross/out", attended.transpose(1, 2).flatten(2))
    h = h + feed_forward(w, "cross", h)
    for i in range(s["propagators"]):
        h = h + perceptron(w, f"propagator/{i}", h, F.gelu)
    u = perceptron(w, "output", h, F.gelu)
    return u if s["plain"] else u * w["target/spread"] + w["target/mean"]
