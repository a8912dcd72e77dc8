"""SciPy's sparse LU (SuperLU) on oplab's Helmholtz discretisation, assembled here independently.

Like oplab, it does once, untimed, all that does not depend on the speed: the stiffness matrix,
its pattern and the ordering. A run fills in the diagonal, factors, solves and samples the grid.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import Settings, Workload, serve
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped]
from scipy.sparse.linalg import splu  # type: ignore[import-untyped]

Array = NDArray[Any]

# The element of order 2 on [0, 1]: nodes 0, 1/2 and 1.
MASS = np.array([1, 4, 1]) / 6
STIFFNESS = np.array([[7, -8, 1], [-8, 16, -8], [1, -8, 7]]) / 3

# Diagonal pivots keep the symmetric ordering, and with it the least fill.
SUPERLU = {"diag_pivot_thresh": 0.0, "options": {"SymmetricMode": True, "Equil": False}}
# The quickest supernode settings for each ordering. COLAMD, the default, takes several times as long.
TUNING = {
    "scipy-dissection": {"relax": 1, "panel_size": 2},
    "scipy-mmd": {"relax": 10, "panel_size": 4},
}
AGREEMENT = 1e-9


@dataclass
class Axis:
    """A line of elements, each of length 1."""

    mass: Array
    stiffness: Array

    @staticmethod
    def of(cells: int) -> "Axis":
        """Assemble the elements."""
        mass, stiffness = np.zeros(2 * cells + 1), np.zeros((2 * cells + 1, 2 * cells + 1))
        for cell in range(cells):
            nodes = slice(2 * cell, 2 * cell + 3)
            mass[nodes] += MASS
            stiffness[nodes, nodes] += STIFFNESS
        return Axis(mass, stiffness)

    def basis(self, position: float) -> Array:
        """Return every basis function's value at a position, measured in cells."""
        cell = int(position)
        t, values = position - cell, np.zeros_like(self.mass)
        values[2 * cell : 2 * cell + 3] = (1 - t) * (1 - 2 * t), 4 * t * (1 - t), t * (2 * t - 1)
        return values


def at_nodes(speed: Array) -> Array:
    """Interpolate the speed bilinearly to the elements' nodes."""
    fine = np.empty((2 * speed.shape[0] - 1, 2 * speed.shape[1] - 1))
    fine[::2, ::2] = speed
    fine[::2, 1::2] = (speed[:, :-1] + speed[:, 1:]) / 2
    fine[1::2] = (fine[:-2:2] + fine[2::2]) / 2
    return fine


def nested_dissection(unknown: Array, top: int = 1, left: int = 0) -> Array:
    """Order a block of unknowns, whose first is node (top, left), by cuts along element edges."""
    rows, cols = unknown.shape
    if rows * cols <= 2:
        return unknown.ravel()
    if rows < cols:
        return nested_dissection(unknown.T, left, top)
    cut = (top + rows // 2) // 2 * 2 - top
    cut += 2 * (cut < 0)
    halves = nested_dissection(unknown[:cut], top, left), nested_dissection(unknown[cut + 1 :], top + cut + 1, left)
    return np.concatenate([*halves, unknown[cut]])


def ordering(peer: str, stiffness: Any, shape: tuple[int, int]) -> Array:
    """Return the unknowns in their order of elimination."""
    if peer == "scipy-dissection":
        return nested_dissection(np.arange(stiffness.shape[0]).reshape(shape))
    return np.argsort(splu(stiffness, permc_spec="MMD_AT_PLUS_A", **SUPERLU).perm_c)


def solver(peer: str, settings: Settings, shape: tuple[int, ...]) -> Callable[[Array], Array]:
    """Return the map from speed to pressure, both on the grid."""
    h, omega = settings["Spacing"], 2 * np.pi * settings["Frequency"]
    z, x = Axis.of(shape[0] - 1), Axis.of(shape[1] - 1)
    # The top row is zero, and has no unknowns.
    stiffness = (
        sparse.kron(sparse.diags_array(z.mass[1:]), sparse.csr_array(x.stiffness), "csc")
        + sparse.kron(sparse.csr_array(z.stiffness[1:, 1:]), sparse.diags_array(x.mass), "csc")
    ).tocsc()
    order = ordering(peer, stiffness, (len(z.mass) - 1, len(x.mass)))
    matrix = stiffness[order][:, order].astype(complex).tocsc()
    matrix.sort_indices()
    on_diagonal = np.flatnonzero(matrix.indices == np.repeat(np.arange(len(order)), np.diff(matrix.indptr)))
    constant = matrix.data[on_diagonal].copy()

    area, edge = np.outer(z.mass, x.mass), np.zeros((len(z.mass), len(x.mass)))
    edge[:, [0, -1]] += z.mass[:, None]
    edge[-1] += x.mass
    source = -1j * omega * np.outer(z.basis(settings["Source"]["Z"] / h), x.basis(settings["Source"]["X"] / h))
    nodes = order + len(x.mass)
    area, edge, source = area.ravel()[nodes], edge.ravel()[nodes], source.ravel()[nodes]

    def solve(speed: Array) -> Array:
        kh = omega * h / at_nodes(speed).ravel()[nodes]
        matrix.data[on_diagonal] = constant - kh * kh * area - 1j * kh * edge
        pressure = np.zeros((len(z.mass), len(x.mass)), complex)
        pressure.flat[nodes] = splu(matrix, permc_spec="NATURAL", **SUPERLU, **TUNING[peer]).solve(source)
        return pressure[::2, ::2]

    return solve


def distance(got: Array, want: Array) -> float:
    """Return the relative L2 distance."""
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


def build(peer: str, settings: Settings, folder: Path) -> Workload:
    """Time one solve, having checked that it gives oplab's field."""
    speed, ours, reference = (np.load(folder / f"{name}.npy") for name in ("speed", "ours", "reference"))
    solve = solver(peer, settings, speed.shape)
    pressure = solve(speed)
    if not (apart := distance(pressure, ours)) <= AGREEMENT:
        raise ValueError(f"SciPy's field and oplab's differ by {apart:.1e}; the limit is {AGREEMENT:.0e}")
    compared = reference != 0
    return Workload(lambda: solve(speed), lambda: distance(pressure[compared], reference[compared]))


if __name__ == "__main__":
    serve(build)
