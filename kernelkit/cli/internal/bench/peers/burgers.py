"""neuraloperator's FNO on its Burgers trajectories, trained for as long as oplab's side took."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from harness import Outcome, Settings, allowed_seconds, serve_once
from neuralop import LpLoss
from neuralop.models import FNO
from neuralop.training import AdamW
from neuralop.utils import count_model_params
from torch import Tensor
from torch_device import DEVICE

Clock = Callable[[], float]
WARM_UP = 0.2  # the share of the time in which a tuned recipe's rate rises


@dataclass
class Recipe:
    width: int
    n_modes: int
    channel_mlp: bool
    projection: int
    batch: int
    rate: float
    tuned: bool  # fused Adam, a warm-up and a linear decay, in place of the library's AdamW and a cosine

    def rate_at(self, elapsed: float) -> float:
        """The rate after that share of the time."""
        if self.tuned:
            return self.rate * min(elapsed / WARM_UP, (1 - elapsed) / (1 - WARM_UP))
        return self.rate * (1 + math.cos(math.pi * elapsed)) / 2


class Stepper(torch.nn.Module):
    """The next state: the FNO takes the standardised state, and gives the change in the scale of such changes."""

    def __init__(self, r: Recipe, states: Tensor) -> None:
        super().__init__()
        self.fno = FNO(
            n_modes=(r.n_modes,),
            in_channels=1,
            out_channels=1,
            hidden_channels=r.width,
            use_channel_mlp=r.channel_mlp,
            projection_channel_ratio=r.projection,
        )
        self.mean, self.spread, self.change = float(states.mean()), float(states.std()), float(states.diff(dim=1).std())

    def forward(self, u: Tensor) -> Tensor:
        return u + self.change * self.fno((u - self.mean) / self.spread)


class FusedAdam(torch.optim.Adam):
    """The fused kernel takes no complex weights, so it gets them as pairs of reals."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.pairs = [(w, self.real(w.detach())) for w in weights]
        super().__init__([view for _, view in self.pairs], betas=(0.9, 0.99), fused=True)

    @staticmethod
    def real(a: Tensor) -> Tensor:
        return torch.view_as_real(a) if a.is_complex() else a

    def step(self) -> None:
        for weight, view in self.pairs:
            view.grad = None if weight.grad is None else self.real(weight.grad)
        super().step()


def batches(count: int, size: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(count, device=DEVICE)[: count // size * size].split(size)


def fit(r: Recipe, states: Tensor, seconds: float, clock: Clock = time.perf_counter) -> tuple[Stepper, int]:
    """Train on all pairs of successive states of [trajectories, time, nodes], and count the steps."""
    torch.manual_seed(0)
    model, loss = Stepper(r, states).to(DEVICE), LpLoss(d=1, reduction="mean")
    x, y = (part.flatten(0, 1)[:, None].to(DEVICE) for part in (states[:, :-1], states[:, 1:]))
    weights = list(model.parameters())
    optimizer = FusedAdam(weights) if r.tuned else AdamW(weights, weight_decay=1e-4)
    start, steps, draws = clock(), 0, batches(len(x), r.batch)
    while (elapsed := (clock() - start) / seconds) < 1 or steps == 0:
        rows = next(draws)
        optimizer.param_groups[0]["lr"] = r.rate_at(min(elapsed, 1))
        for weight in weights:
            weight.grad = None
        loss(model(x[rows]), y[rows]).backward()
        optimizer.step()
        steps += 1
    return model.eval(), steps


@torch.no_grad()
def error(model: Stepper, states: Tensor) -> float:
    """The mean relative L2 error of the last state, rolled out from the first."""
    u, last = states[:, :1].to(DEVICE), states[:, -1]
    for _ in range(states.shape[1] - 1):
        u = model(u)
    return float(((u[:, 0].cpu() - last).norm(dim=1) / last.norm(dim=1)).mean())


def trajectories(path: Path) -> Tensor:
    return torch.load(path, weights_only=True)["output"].float()


def finish_imports() -> None:
    """PyTorch imports much of itself in the first step of an optimizer."""
    for tuned in (False, True):
        fit(Recipe(4, 4, True, 2, 2, 1e-3, tuned), torch.rand(2, 2, 16), 1e-9)


def train(peer: str, recipes: Settings, folder: Path) -> Outcome:
    states = torch.tensor(np.load(folder / "train.npy"))[..., 0]
    recipe = Recipe(**recipes[peer])
    if recipe.tuned:  # the arrays are tiny, and PyTorch's waiting threads spin
        torch.set_num_threads(1)
    model, steps = fit(recipe, states, allowed_seconds())
    accuracy = error(model, trajectories(folder / "burgers_lowres.pt")[1000:])
    return Outcome(accuracy=accuracy, parameters=count_model_params(model.fno), device=DEVICE, steps=steps)


if __name__ == "__main__":
    finish_imports()
    serve_once(train)
