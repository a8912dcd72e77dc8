"""neuraloperator's FNO on its small Darcy set, with the library's own trainer, optimizer, normaliser and losses."""

import warnings
from pathlib import Path

import numpy as np
import torch
from harness import Outcome, Settings, serve_once
from neuralop import H1Loss, LpLoss, Trainer
from neuralop.data.datasets.tensor_dataset import TensorDataset
from neuralop.data.transforms.data_processors import DefaultDataProcessor
from neuralop.data.transforms.normalizers import UnitGaussianNormalizer
from neuralop.models import FNO
from neuralop.training import AdamW
from neuralop.utils import count_model_params
from torch import Tensor
from torch.utils.data import DataLoader
from torch_device import DEVICE

LOSSES = {"h1": H1Loss, "l2": LpLoss}
warnings.filterwarnings("ignore", ".*unexpected keyword arguments")  # the library's trainer causes these


def part(folder: Path, name: str) -> tuple[Tensor, Tensor]:
    """Inputs and targets as oplab split them, [samples, 1, rows, columns]."""
    x, y = (torch.tensor(np.load(folder / f"{name}-{side}.npy")).movedim(-1, 1) for side in "xy")
    return x, y


def packaged(path: Path) -> tuple[Tensor, Tensor]:
    tensors = torch.load(path, weights_only=True)
    return tensors["x"].float()[:, None], tensors["y"][:, None]


def fit(s: Settings, recipe: Settings, x: Tensor, y: Tensor) -> tuple[FNO, UnitGaussianNormalizer]:
    torch.manual_seed(0)
    model = FNO(n_modes=(s["n_modes"],) * 2, in_channels=1, out_channels=1, hidden_channels=s["width"]).to(DEVICE)
    scale = UnitGaussianNormalizer(dim=[0, 2, 3])
    scale.fit(y)
    optimizer = AdamW(model.parameters(), lr=recipe["rate"], weight_decay=1e-4)
    processor = DefaultDataProcessor(out_normalizer=scale).to(DEVICE)
    Trainer(model=model, n_epochs=s["epochs"], device=DEVICE, data_processor=processor).train(
        train_loader=DataLoader(TensorDataset(x, y), batch_size=recipe["batch"], shuffle=True),
        test_loaders={},
        optimizer=optimizer,
        scheduler=torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=s["epochs"]),
        training_loss=LOSSES[recipe["loss"]](d=2),
    )
    return model.eval(), scale


@torch.no_grad()
def error(model: FNO, scale: UnitGaussianNormalizer, x: Tensor, y: Tensor) -> float:
    """The mean over samples of the relative L2 error, in physical units."""
    miss = scale.inverse_transform(model(x.to(DEVICE))).cpu() - y
    return float((miss.flatten(1).norm(dim=1) / y.flatten(1).norm(dim=1)).mean())


def train(peer: str, s: Settings, folder: Path) -> Outcome:
    model, scale = fit(s, s["recipes"][peer], *part(folder, "train"))
    coarse, fine = (error(model, scale, *packaged(folder / f"darcy_test_{n}.pt")) for n in (16, 32))
    return Outcome(accuracy=coarse, finer=fine, parameters=count_model_params(model), device=DEVICE)


if __name__ == "__main__":
    serve_once(train)
