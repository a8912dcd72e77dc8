"""Training and prediction in PyTorch: the twins, eager or compiled, and neuraloperator's own FNO."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
import torch_fourier
import torch_transformer
import twin_weights
from harness import Settings
from torch import Tensor
from torch_layers import Weights, relative_l2

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Forward = Callable[[Tensor, bool], Tensor]


def twin(s: Settings, dtype: torch.dtype = torch.float32) -> tuple[Weights, Forward]:
    forward = torch_transformer.forward if s["model"] == "transformer" else torch_fourier.forward
    arrays = twin_weights.values(twin_weights.layout(s))
    weights = torch_fourier.swap_pairs(
        {name: torch.tensor(x, dtype=dtype, device=DEVICE) for name, x in arrays.items()}
    )
    for name, weight in weights.items():
        weight.requires_grad_(name not in twin_weights.FIXED)
    return weights, lambda a, training: forward(weights, s, a, training)


class HighEndPadding:
    """The paper's padding, in place of neuraloperator's, which pads both ends."""

    def __init__(self, cells: int) -> None:
        self.cells = cells

    def pad(self, v: Tensor) -> Tensor:
        return F.pad(v, (0, self.cells, 0, self.cells))

    def unpad(self, v: Tensor) -> Tensor:
        return v[..., : -self.cells, : -self.cells]


def neuraloperator(s: Settings) -> tuple[Weights, Forward]:
    """neuraloperator's FNO at the paper's sizes, without the channel MLP that the paper's lacks."""
    from neuralop.models import FNO

    (stage,) = s["stages"]
    model = FNO(
        n_modes=(2 * stage["modes"], 2 * stage["modes"] - 2),  # it keeps n/2 + 1 columns
        in_channels=s["channels"],
        out_channels=s["outputs"],
        hidden_channels=stage["width"],
        n_layers=stage["blocks"],
        lifting_channel_ratio=0.5,
        projection_channel_ratio=0.5,
        non_linearity=F.relu,
        use_channel_mlp=False,
    ).to(DEVICE)
    if s["padding"]:
        model.domain_padding = HighEndPadding(s["padding"])
    return dict(model.named_parameters()), lambda a, _: model(a.movedim(-1, 1)).movedim(1, -1)


def work(peer: str, s: Settings) -> Callable[[], object]:
    weights, forward = neuraloperator(s) if peer == "neuraloperator" else twin(s)
    inputs, targets = (torch.tensor(x, device=DEVICE) for x in twin_weights.samples(s, s["samples"]))
    if peer == "pytorch-compiled":
        forward = torch.compile(forward)

    if s["predict"]:

        @torch.no_grad()
        def predict() -> Tensor:
            return forward(inputs[: s["batch"]], False).cpu()

        return predict

    trained = [w for w in weights.values() if w.requires_grad]
    adam = torch.optim.Adam(trained, lr=s["rate"], fused=not any(w.is_complex() for w in trained))

    def step() -> float:
        chosen = torch.randint(len(inputs), (s["batch"],), device=DEVICE)
        adam.zero_grad()
        loss = relative_l2(forward(inputs[chosen], True), targets[chosen])
        loss.backward()
        adam.step()
        return loss.item()

    return step
