"""Training and prediction in PyTorch: stock and tuned twins, eager or compiled, and neuraloperator's own FNO."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
import torch_fourier
import torch_ops
import torch_transformer
import tuned_fourier
import tuned_transformer
import twin_weights
from harness import Settings, Workload
from torch import Tensor
from torch_device import DEVICE
from torch_layers import Weights, relative_l2

Forward = Callable[[Weights, Tensor, bool], Tensor]
Step = Callable[[Tensor], Tensor]  # from the chosen samples to the loss before the update


def twin(
    s: Settings, arrays: twin_weights.Values, tuned: bool, dtype: torch.dtype = torch.float32
) -> tuple[Weights, Forward]:
    weights = {name: torch.tensor(x, dtype=dtype, device=DEVICE) for name, x in arrays.items()}
    if not tuned:
        weights = torch_fourier.swap_pairs(weights)
    for name, weight in weights.items():
        weight.requires_grad_(name not in twin_weights.FIXED)
    if not tuned:
        stock = torch_transformer.forward if s["model"] == "transformer" else torch_fourier.forward
        return weights, lambda w, a, training: stock(w, s, a, training)
    model = tuned_transformer if s["model"] == "transformer" else tuned_fourier
    c = {name: torch.tensor(x, dtype=dtype, device=DEVICE).contiguous() for name, x in model.constants(s).items()}
    return weights, lambda w, a, training: model.forward(torch_ops, w, c, s, a, training)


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
    return dict(model.named_parameters()), lambda _, a, __: model(a.movedim(-1, 1)).movedim(1, -1)


def compiled_whole(function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """One graph, which a GPU replays as a CUDA graph."""
    return torch.compile(function, fullgraph=True, dynamic=False, options={"triton.cudagraphs": DEVICE == "cuda"})


def predictor(peer: str, weights: Weights, forward: Forward) -> Callable[[Tensor], Tensor]:
    def predict(inputs: Tensor) -> Tensor:
        return forward(weights, inputs, False)

    if peer == "pytorch-tuned-compiled":
        return torch.no_grad()(compiled_whole(predict))
    return torch.no_grad()(torch.compile(predict) if peer == "pytorch-compiled" else predict)


def trainer(
    peer: str, weights: Weights, forward: Forward, data: tuple[Tensor, Tensor], rate: float, dropout: bool
) -> tuple[Step, Callable[[], Weights]]:
    """The step, and a way to read Adam's first moments."""
    inputs, targets = data
    trained = {name: w for name, w in weights.items() if w.requires_grad}
    if peer == "pytorch-compiled":
        forward = torch.compile(forward)

    def loss_of(w: Weights, chosen: Tensor) -> Tensor:
        return relative_l2(forward(weights | w, inputs[chosen], dropout), targets[chosen])

    if peer == "pytorch-tuned-compiled":
        return whole_step({name: w.detach() for name, w in trained.items()}, loss_of, rate)
    adam = torch.optim.Adam(trained.values(), lr=rate, fused=not any(w.is_complex() for w in trained.values()))

    def step(chosen: Tensor) -> Tensor:
        adam.zero_grad()
        loss = loss_of(trained, chosen)
        loss.backward()
        adam.step()
        return loss

    return step, lambda: {name: adam.state[w]["exp_avg"] for name, w in trained.items()}


def whole_step(
    weights: Weights, loss_of: Callable[[Weights, Tensor], Tensor], rate: float
) -> tuple[Step, Callable[[], Weights]]:
    """Batch selection, forward pass, backward pass and Adam as one compiled graph."""
    mean = {name: torch.zeros_like(w) for name, w in weights.items()}
    square = {name: torch.zeros_like(w) for name, w in weights.items()}
    decays = torch.ones(2, device=DEVICE)  # each β to the power of the step
    betas = torch.tensor([0.9, 0.999], device=DEVICE)
    for state in *weights.values(), *mean.values(), *square.values(), decays:
        torch._dynamo.mark_static_address(state)  # a CUDA graph may change only such tensors

    def step(chosen: Tensor) -> Tensor:
        gradients, loss = torch.func.grad_and_value(loss_of)(weights, chosen)
        corrections = 1 / (1 - decays.mul_(betas))
        for name, g in gradients.items():
            m = mean[name].mul_(0.9).add_(0.1 * g)
            v = square[name].mul_(0.999).add_(0.001 * g * g)
            weights[name].sub_(rate * corrections[0] * m / ((v * corrections[1]).sqrt() + 1e-8))
        return loss

    return torch.no_grad()(compiled_whole(step)), lambda: mean


def work(peer: str, s: Settings) -> Workload:
    if peer == "neuraloperator":
        weights, forward = neuraloperator(s)
    else:
        weights, forward = twin(s, twin_weights.values(twin_weights.layout(s)), "tuned" in peer)
    inputs, targets = (torch.tensor(x, device=DEVICE) for x in twin_weights.samples(s, s["samples"]))
    if s["predict"]:
        predict = predictor(peer, weights, forward)
        return Workload(lambda: predict(inputs).cpu(), device=inputs.device.type)
    step, _ = trainer(peer, weights, forward, (inputs, targets), s["rate"], True)
    return Workload(
        lambda: step(torch.randint(len(inputs), (s["batch"],), device=DEVICE)).item(), device=inputs.device.type
    )
