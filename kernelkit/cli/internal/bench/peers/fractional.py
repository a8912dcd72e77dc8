"""pycaputo on D^(1/2) u = -u + f with u(0) = 2: the peers of fractional.go and fractional_curved.go."""

import math
from collections.abc import Callable
from dataclasses import dataclass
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
from scipy.special import erfc

Vector = NDArray[np.float64]
Nodes = list[tuple[float, float]]  # t and u


@dataclass
class Problem:
    forcing: Callable[[float], float]
    exact: Callable[[Vector], Vector]


STRAIGHT = Problem(lambda t: t, lambda t: t + 1 - 2 * np.sqrt(t / np.pi) + np.exp(t) * erfc(np.sqrt(t)))
CURVED = Problem(
    lambda t: math.exp(4 * t),
    lambda t: 7 * np.exp(t) * erfc(t**0.5) / 3 + np.exp(4 * t) * (erfc(-2 * t**0.5) / 6 - erfc(2 * t**0.5) / 2),
)

METHODS: dict[str, tuple[Any, dict[str, Any]]] = {
    "pycaputo-trapezoidal": (caputo.Trapezoidal, {"source_jac": None}),
    "pycaputo-pece": (caputo.PECE, {"corrector_iterations": 1}),
    "pycaputo-l1": (caputo.L1, {"source_jac": None}),
}


def solver(peer: str, problem: Problem) -> Callable[[int, float], Nodes]:
    """From a number of steps and a grading to the solution."""
    (base, options), f = METHODS[peer], problem.forcing

    def implicit_step(self: Any, t: float, y0: Any, c: Any, r: Any) -> Any:
        """In closed form, which spares pycaputo its root finder."""
        return (r + c * f(t)) / (1 + c)

    method = type(base.__name__, (base,), {"solve": implicit_step})

    def solve(steps: int, power: float) -> Nodes:
        control = (
            make_fixed_controller(1 / steps, nsteps=steps)
            if power == 1
            else make_graded_controller(tfinal=1.0, nsteps=steps, r=power)
        )
        stepper = method(
            ds=(CaputoDerivative(0.5),), control=control, source=lambda t, u: f(t) - u, y0=(np.array([2.0]),), **options
        )
        events = evolve(stepper, dtinit=steps**-power)
        return [(event.t, event.y[0]) for event in events if isinstance(event, StepCompleted)]

    return solve


def largest_error(problem: Problem, nodes: Nodes) -> float:
    t, u = np.array(nodes).T
    return float(np.max(np.abs(u / problem.exact(t) - 1)))


def cheapest_mesh(s: Settings, miss: Callable[[int, float], float]) -> tuple[int, float]:
    """The best grading, and its fewest steps to within 2%, as fractional_curved.go finds them."""
    power = min(s["powers"], key=lambda p: miss(s["trial"], p))
    few, enough = 8, 16
    while not miss(enough, power) <= s["error"]:
        few, enough = enough, 2 * enough
        if enough > 1 << 15:
            raise RuntimeError(f"{few} steps do not reach the error {s['error']}")
    while enough - few > max(1, enough // 50):
        middle = (few + enough) // 2
        few, enough = (few, middle) if miss(middle, power) <= s["error"] else (middle, enough)
    return enough, power


def build(peer: str, settings: Settings, folder: Path) -> Workload:
    problem = CURVED if "error" in settings else STRAIGHT
    solve = solver(peer, problem)
    if problem is CURVED:
        steps, power = cheapest_mesh(settings, lambda n, p: largest_error(problem, solve(n, p)))
    else:
        steps, power = settings["steps"], settings["power"]
    nodes: Nodes = []

    def run() -> None:
        nodes[:] = solve(steps, power)

    def accuracy() -> float:
        if abs(len(nodes) - 1 - steps) > 1 or abs(nodes[-1][0] - 1) > 1e-3:
            raise RuntimeError(f"took {len(nodes) - 1} steps to t = {nodes[-1][0]}, not {steps} to t = 1")
        return largest_error(problem, nodes)

    return Workload(run, accuracy, steps=steps if problem is CURVED else 0)


if __name__ == "__main__":
    serve(build)
