"""FNO, sFNO and sFNO+ε v1 and v2 in PyTorch, with real FFTs. Fields are [batch, *grid, channels]."""

import torch
import torch.nn.functional as F
from harness import Settings
from torch import Tensor
from torch_layers import Weights, layer_norm, linear, perceptron


def swap_pairs(w: Weights) -> Weights:
    """Swap spectral weights between [*modes, in, 2, out] and [*modes, in, out, 2], which can be seen as complex."""
    return {name: x.transpose(-1, -2).contiguous() if "spectral" in name else x for name, x in w.items()}


def spectral(w: Weights, block: str, v: Tensor) -> Tensor:
    weight = torch.view_as_complex(w[f"{block}/spectral/weight"])
    m = len(weight)
    if v.dim() == 3:
        mixed = torch.einsum("bli,lio->blo", torch.fft.rfft(v, dim=1)[:, :m], weight)
        return torch.fft.irfft(mixed, n=v.shape[1], dim=1)
    batch, rows, columns, channels = v.shape
    # Dropping columns between the two passes spares the row FFT most of its work.
    spectrum = torch.fft.fft(torch.fft.rfft(v, dim=2)[:, :, :m], dim=1)
    kept = torch.cat([spectrum[:, -m:], spectrum[:, :m]], dim=1)
    mixed = torch.einsum("bkli,lkio->bklo", kept, weight)
    gap = mixed.new_zeros(batch, rows - 2 * m, m, channels)
    spectrum = torch.cat([mixed[:, m:], gap, mixed[:, :m]], dim=1)
    return torch.fft.irfft(torch.fft.ifft(spectrum, dim=1), n=columns, dim=2)


def drop_path(branch: Tensor, rate: float) -> Tensor:
    if rate == 0:
        return branch
    return branch * F.dropout(branch.new_ones(branch.shape[0], *[1] * (branch.dim() - 1)), rate)


def block(w: Weights, s: Settings, index: int, v: Tensor, training: bool) -> Tensor:
    name, last = f"block/{index}", sum(stage["blocks"] for stage in s["stages"]) - 1

    def mix(z: Tensor) -> Tensor:
        return spectral(w, name, z) + linear(w, f"{name}/pointwise", z)

    def mlp(z: Tensor) -> Tensor:
        return perceptron(w, f"{name}/mlp", z, F.gelu)

    if s["model"] == "fno":
        return mix(v) if index == last else F.relu(mix(v))
    if s["model"] == "sfno":
        return layer_norm(w, f"{name}/norm", mlp(F.gelu(mix(v))))
    random = training and s["model"] == "sfno-eps2"
    rate = 0.3 * index / max(last, 1) if random else 0.0
    z = mix(layer_norm(w, f"{name}/norm1", v))
    v = v + drop_path(F.gelu(F.dropout(z, 0.1) if random else z), rate)
    return v + drop_path(mlp(layer_norm(w, f"{name}/norm2", v)), rate)


def forward(w: Weights, s: Settings, a: Tensor, training: bool) -> Tensor:
    grid = a.shape[1:-1]
    axes = [torch.linspace(0, 1, n, dtype=a.dtype, device=a.device) for n in grid]
    coordinates = torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=-1)
    v = perceptron(w, "lift", torch.cat([a, coordinates.expand(len(a), *coordinates.shape)], dim=-1), F.relu)
    if s["padding"]:
        v = F.pad(v, (0, 0) + (0, s["padding"]) * len(grid))
    first = 0
    for number, stage in enumerate(s["stages"]):
        if number > 0:
            v = linear(w, f"transition/{number}/linear", layer_norm(w, f"transition/{number}/norm", v, 1e-6))
        for index in range(first, first + stage["blocks"]):
            v = block(w, s, index, v, training)
        first += stage["blocks"]
    inside = (slice(None), *(slice(n) for n in grid))
    return perceptron(w, "project", v[inside], F.relu)
