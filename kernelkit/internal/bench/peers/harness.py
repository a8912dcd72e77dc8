"""A peer's side of `oplab bench`: the counterpart of serve.go.

A script is run as `SCRIPT PEER SETTINGS FOLDER`, and ends with `serve(build)`.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Settings = dict[str, Any]


@dataclass
class Workload:
    """The timed work, which returns only when complete, and its latest relative error."""

    run: Callable[[], object]
    accuracy: Callable[[], float] | None = None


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
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what libraries print must not mix with the replies
    peer, settings, folder = sys.argv[1:]
    work = build(peer, json.loads(settings), Path(folder))
    work.run()
    ready = {"accuracy": float(work.accuracy())} if work.accuracy else {}
    print(json.dumps(ready, allow_nan=False), file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(repeat(work.run, float(line))), file=replies, flush=True)
