"""Puts PyTorch on oplab's device, at oplab's precision."""

import torch
from harness import wanted_device
from precision import require_float32

DEVICE = wanted_device()
if DEVICE == "cuda" and not torch.cuda.is_available():
    raise SystemExit(f"oplab runs on a GPU, and PyTorch {torch.__version__} finds none: check its build and the driver")
torch.set_float32_matmul_precision("highest")
torch.backends.cudnn.allow_tf32 = False
require_float32(lambda a: (torch.tensor(a, device=DEVICE) @ torch.tensor(a, device=DEVICE)).cpu().numpy())
