"""A peer's side of `oplab bench`: the counterpart of serve.go.

A script is run as `SCRIPT PEER SETTINGS FOLDER`, and ends with `serve(build)` or `serve_once(train)`.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TextIO

Settings = dict[str, Any]


@dataclass
class Workload:
    """The timed work, which returns only when complete, and its latest relative error."""

    run: Callable[[], object]
    accuracy: Callable[[], float] | None = None
    device: str = "cpu"  # or "cuda": where the work really runs
    steps: int = 0  # of a solver that chose them to reach the row's error


@dataclass
class Outcome:
    """A trained model's test errors, on the training grid and perhaps on a finer one, and its size in real numbers."""

    accuracy: float
    parameters: int
    finer: float | None = None
    device: str = "cpu"
    steps: int = 0  # of a training that the clock ended


def wanted_device() -> str:
    """Where oplab's side runs, and so where a peer must: "cpu" or "cuda"."""
    return os.environ.get("OPLAB_BENCH_DEVICE", "cpu")


def allowed_seconds() -> float:
    """How long oplab's side of a whole training took."""
    return float(os.environ["OPLAB_BENCH_SECONDS"])


def take_standard_output() -> TextIO:
    """Keep it for the replies, which must not mix with what libraries print."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return replies


def repeat(run: Callable[[], object], seconds: float) -> dict[str, float]:
    """Call run at least once, and until the given time has passed."""
    quickest, runs = math.inf, 0
    cpu, start = time.process_time(), time.perf_counter()
    while runs == 0 or time.perf_counter() - start < seconds:
        before = time.perf_counter()
        run()
        quickest = min(quickest, time.perf_counter() - before)
        runs += 1
    return {"seconds": quickest, "cpu_seconds": (time.process_time() - cpu) / runs}


def serve(build: Callable[[str, Settings, Path], Workload]) -> None:
    """Build and warm up the work, then take a turn for each line of standard input."""
    replies = take_standard_output()
    peer, settings, folder = sys.argv[1:]
    work = build(peer, json.loads(settings), Path(folder))
    work.run()
    ready = {"accuracy": float(work.accuracy()) if work.accuracy else None, "device": work.device, "steps": work.steps}
    print(json.dumps(ready, allow_nan=False), file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(repeat(work.run, float(line))), file=replies, flush=True)


def serve_once(train: Callable[[str, Settings, Path], Outcome]) -> None:
    """Train and test once, and stay until standard input closes, so that the peak memory can be read."""
    replies = take_standard_output()
    peer, settings, folder = sys.argv[1:]
    outcome: dict[str, Any] = {}
    times = repeat(lambda: outcome.update(asdict(train(peer, json.loads(settings), Path(folder)))), 0)
    print(json.dumps(times | outcome, allow_nan=False), file=replies, flush=True)
    sys.stdin.read()
