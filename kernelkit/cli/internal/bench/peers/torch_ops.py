"""What the tuned twins ask of PyTorch. jax_ops has the same functions."""

import torch
import torch.nn.functional as F
from torch import Tensor

gelu, relu, join = F.gelu, F.relu, torch.cat


def stored(x: Tensor) -> Tensor:
    """PyTorch decides well by itself what to keep in memory."""
    return x


def fixed(x: Tensor) -> Tensor:
    return x.detach()


def halves(x: Tensor, axis: int) -> tuple[Tensor, ...]:
    return x.chunk(2, axis)


def pad(x: Tensor, cells: int) -> Tensor:
    """Add zeros after each axis of the grid."""
    return F.pad(x, (0, 0) + (0, cells) * (x.dim() - 2))


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.addmm(bias, x, weight)


def add_product(y: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return torch.addmm(y, a, b)


def batch_product(a: Tensor, b: Tensor) -> Tensor:
    """a [1 or batch, m, k] times b [batch, k, n]."""
    return torch.bmm(a.expand(len(b), -1, -1), b)


def unit_square(x: Tensor, epsilon: float) -> Tensor:
    """Scale channels that are centred already. Uncompiled, the layer norm is the one fused kernel."""
    if torch.compiler.is_compiling():
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + epsilon)
    return F.layer_norm(x, x.shape[-1:], eps=epsilon)


def normalise(x: Tensor, epsilon: float) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], eps=epsilon)


def layer_norm(x: Tensor, scale: Tensor, shift: Tensor, epsilon: float) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], scale, shift, epsilon)


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    return torch.cat([torch.addcmul(a * cos, b, -sin), torch.addcmul(b * cos, a, sin)], -1)


def waves(angle: Tensor) -> Tensor:
    return torch.cat([angle.sin(), angle.cos()], -1)


def drop(random: bool | None, draw: int, x: Tensor, rate: float, shape: tuple[int, ...]) -> Tensor:
    if not random or rate == 0:
        return x
    return x * ((torch.rand(shape, device=x.device) >= rate) / (1 - rate))
