"""The check that a peer multiplies in float32, as oplab does."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def require_float32(square: Callable[[NDArray[np.float32]], ArrayLike]) -> None:
    """Fail unless square(a) is a @ a to float32's accuracy. TF32 gives about 3e-4."""
    a = np.random.default_rng(0).standard_normal((256, 256), dtype=np.float32)
    exact = a.astype(np.float64) @ a
    error = np.linalg.norm(np.asarray(square(a)) - exact) / np.linalg.norm(exact)
    if not error < 1e-5:
        raise RuntimeError(f"a float32 product has the relative error {error:.1e}: this side uses a lower precision")
