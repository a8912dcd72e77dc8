"""Layers that the PyTorch twins share."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = dict[str, Tensor]


def linear(w: Weights, name: str, x: Tensor) -> Tensor:
    return F.linear(x, w[f"{name}/weight"].T, w.get(f"{name}/bias"))


def layer_norm(w: Weights, name: str, x: Tensor, epsilon: float = 1e-5) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], w[f"{name}/scale"], w[f"{name}/shift"], epsilon)


def perceptron(w: Weights, name: str, x: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
    """The linear maps name/0, name/1 and so on, with the activation between them."""
    x, i = linear(w, f"{name}/0", x), 1
    while f"{name}/{i}/weight" in w:
        x, i = linear(w, f"{name}/{i}", activation(x)), i + 1
    return x


def relative_l2(prediction: Tensor, target: Tensor) -> Tensor:
    error = torch.linalg.vector_norm((prediction - target).flatten(1), dim=1)
    return (error / torch.linalg.vector_norm(target.flatten(1), dim=1)).mean()
