"""Compares recipes for burgers.py on trajectories 900 to 999, after training on those before them.

Run as `burgers_tuning.py FILE SECONDS RECIPE...`, where a recipe is Recipe's fields as a JSON list.
The seconds are CPU time on one thread, which other work on the machine disturbs less.
"""

import json
import sys
import time
from pathlib import Path

import torch
from burgers import Recipe, error, finish_imports, fit, trajectories
from neuralop.utils import count_model_params

if __name__ == "__main__":
    torch.set_num_threads(1)
    finish_imports()
    states = trajectories(Path(sys.argv[1]))
    for text in sys.argv[3:]:
        recipe = Recipe(*json.loads(text))
        model, steps = fit(recipe, states[:900], float(sys.argv[2]), time.process_time)
        size, miss = count_model_params(model.fno), error(model, states[900:1000])
        print(f"{recipe}: {size} parameters, {steps} steps, error {miss:.4f}", flush=True)
