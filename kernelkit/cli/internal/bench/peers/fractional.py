"""pycaputo on D^(1/2) u = -u + t with u(0) = 2: the peers of fractional.go."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from harness import Settings, Workload, serve
from numpy.typing import NDArray
from pycaputo.controller import make_fixed_controller, make_graded_controller
from pycaputo.derivatives import CaputoDerivative
from pycaputo.events import StepCompleted
from pycaputo.fode import caputo
from pycaputo.stepping import evolve

Vector = NDArray[np.float64]


def source(t: float, u: Vector) -> Vector:
    return t - u


class LinearStep:
    """Solves each implicit step in closed form, which spares pycaputo its root finder."""

    def solve(self, t: float, y0: Any, c: Any, r: Any) -> Any:
        return (r + c * t) / (1 + c)


class Trapezoidal(LinearStep, caputo.Trapezoidal):
    pass


class L1(LinearStep, caputo.L1):
    pass


METHODS: dict[str, tuple[Any, dict[str, Any]]] = {
    "pycaputo-trapezoidal": (Trapezoidal, {"source_jac": None}),
    "pycaputo-pece": (caputo.PECE, {"corrector_iterations": 1}),
    "pycaputo-l1": (L1, {"source_jac": None}),
}


def build(peer: str, settings: Settings, folder: Path) -> Workload:
    steps, power = settings["steps"], settings["power"]
    method, options = METHODS[peer]
    nodes: list[tuple[float, float]] = []

    def run() -> None:
        control = (
            make_fixed_controller(1 / steps, nsteps=steps)
            if power == 1
            else make_graded_controller(tfinal=1.0, nsteps=steps, r=power)
        )
        stepper = method(ds=(CaputoDerivative(0.5),), control=control, source=source, y0=(np.array([2.0]),), **options)
        events = evolve(stepper, dtinit=steps**-power)
        nodes[:] = [(event.t, event.y[0]) for event in events if isinstance(event, StepCompleted)]

    def accuracy() -> float:
        t, u = np.array(nodes).T
        if abs(len(t) - 1 - steps) > 1 or abs(t[-1] - 1) > 1e-3:
            raise RuntimeError(f"took {len(t) - 1} steps to t = {t[-1]}, not {steps} to t = 1")
        exact = t + 1 - 2 * np.sqrt(t / np.pi) + np.exp(t) * np.vectorize(math.erfc)(np.sqrt(t))
        return float(np.max(np.abs(u / exact - 1)))

    return Workload(run, accuracy)


if __name__ == "__main__":
    serve(build)
