"""Predicts with the oplab run in this folder, as `oplab predict` does. It needs only JAX and NumPy.

From Python, `from predict import predict` gives the same for arrays.
"""

import argparse
import functools
import json
import sys
import warnings
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend import backend

Array = np.ndarray[Any, Any]
HERE = Path(__file__).resolve().parent
RUN = json.loads((HERE / "forward.json").read_text(encoding="utf-8"))
ORDER = "ntxyzc"  # samples, time, the grid and channels, as the programs have them


def need(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


@functools.cache
def tensors(name: str, crc32: str = "") -> dict[str, Array]:
    """Reads a safetensors file of float32."""
    raw = (HERE / name).read_bytes()
    need(crc32 in ("", f"{zlib.crc32(raw):08x}"), f"{name} does not match its checksum: copy the folder again")
    start = 8 + int.from_bytes(raw[:8], "little")
    return {
        key: np.frombuffer(memoryview(raw)[start:][slice(*t["data_offsets"])], "<f4").reshape(t["shape"])
        for key, t in json.loads(raw[8:start]).items()
    }


def weights() -> dict[str, Array]:
    file = json.loads((HERE / "manifest.json").read_text(encoding="utf-8"))["files"]["weights"]
    return tensors(file["path"], file["crc32"])


@functools.cache
def compiled(name: str) -> Callable[[dict[str, Array]], list[Array]]:
    """Compiles a program for JAX's first device. Its text asks for full float32."""
    device, text = jax.devices()[0], (HERE / f"{name}.mlir").read_text(encoding="utf-8")
    executable = backend.get_backend().compile_and_load(text, [device], backend.get_compile_options(1, 1))
    arguments = next(p["arguments"] for p in RUN["programs"] if p["name"] == name)
    fixed = {f"weight {key}": w for key, w in weights().items()} | tensors(f"{name}.safetensors")
    fixed = jax.device_put(fixed, device)

    def run(batch: dict[str, Array]) -> list[Array]:
        given = fixed | jax.device_put(batch, device)
        return [np.asarray(result) for result in executable.execute([given[key] for key in arguments])]

    return run


def forward(program: dict[str, Any], data: dict[str, Array], count: int) -> Array:
    """Runs a program batch by batch. A short last batch repeats its last sample."""
    parts = []
    for start in range(0, count, program["batch"]):
        rows = np.minimum(np.arange(start, start + program["batch"], dtype=np.int32), count - 1)
        batch = {key: a[None] if is_shared(key, a.shape) else a[rows] for key, a in data.items()}
        result, *residuals = compiled(program["name"])(batch | {"index": rows})
        for solve, residual in zip(program["solves"], residuals, strict=True):
            missed = np.flatnonzero(~(residual <= solve["allowed"])) * len(rows) // residual.size
            need(missed.size == 0, f"a solve did not converge: within {solve['iterations']} iterations, "
                 f"{solve['name']} left a relative residual of up to {residual.max():.2g} on the samples "
                 f"{np.unique(rows[missed])}, counted from 0; check that these inputs are like the training ones")
        parts.append(result[: count - start])
    result, known = np.concatenate(parts), ~absent(data.get(program["at"]))
    faulty = np.argwhere(~np.isfinite(result) & known)
    need(faulty.size == 0, f"the prediction for sample {faulty[:1, 0]} is not finite: check the inputs' units"
         + ", or take fewer steps" * (RUN["history"] > 0))
    return result


def is_shared(key: str, shape: Sequence[int]) -> bool:
    return key.endswith("points") and len(shape) == 2


def absent(points: Array | None) -> Array:
    """Marks the points that a sample lacks, in a shape that broadcasts to its values."""
    return np.array(False) if points is None or points.ndim == 2 else np.isnan(points[..., :1])


def to_field(x: Array) -> tuple[Array, bool, bool]:
    """Gives [samples, grid…, channels], and whether x was a lone sample, and one column of a table."""
    history, layout, (_, *grid, channels) = RUN["history"], RUN["input_layout"], RUN["programs"][0]["data"]["inputs"]
    if not layout:
        layout = ("nt" if history else "n") + "xyz"[: len(grid)]
        layout += "c" * (x.ndim > len(layout) or channels > max(history, 1) * (1 + np.iscomplexobj(x)))
    if column := layout == "nx" and x.shape[1:] == (1,) and grid[0] > 1:
        x = x[:, 0]
    lacks = (["", "t", "nt"] if history == 1 else [""] if history else ["", "n"])[len(layout) - x.ndim :][:1]
    need(x.ndim <= len(layout) and lacks and x.size, f"the inputs have shape {x.shape}, and need the layout {layout}")
    x = np.expand_dims(x, [layout.index(axis) for axis in lacks[0]])
    x = x.transpose([layout.index(axis) for axis in ORDER if axis in layout])
    x = x if "c" in layout else x[..., None]
    if np.iscomplexobj(x):
        x = np.stack([x.real, x.imag], -1).reshape(*x.shape[:-1], -1)
    if history:
        need(x.shape[1] >= history, f"the run starts from {history} states, and the inputs have {x.shape[1]}")
        x = np.concatenate([x[:, time] for time in range(history)], -1)
    return x.astype(np.float32), "n" in lacks[0], column


def from_field(y: Array, layout: str, lone: bool, column: bool) -> Array:
    if RUN["complex_outputs"]:
        y = np.ascontiguousarray(y, np.float64).view(np.complex128)
    layout = layout or ORDER[: y.ndim - 1] + "c" * (y.shape[-1] > 1)
    y = (y if "c" in layout else y[..., 0]).transpose([sorted(layout, key=ORDER.index).index(axis) for axis in layout])
    y = y.squeeze(layout.index("n")) if lone else y
    return np.ascontiguousarray(y[:, None] if column and y.ndim == 1 else y)


def to_points(points: Array, count: int) -> Array:
    """Gives [points, d] for all samples, or [samples, points, d]."""
    lacks_d = points.ndim == 1 or points.ndim == 2 and points.shape[1] > 4 and len(points) == count
    return points[..., None] if lacks_d else points


def choose(data: dict[str, Array], count: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """Finds the program for these shapes. One for samples with points of their own takes fewer too, filled with NaN."""
    offered = []
    for program in RUN["programs"]:
        shapes = {k: tuple(s if is_shared(k, s) else [count, *s[1:]]) for k, s in program["data"].items()}
        del shapes["index"]
        fitted = dict(data)
        for key, like in (("points", "points"), ("inputs", "points"), ("target_points", "target_points")):
            if key in data and like in data and len(shapes.get(like, ())) == 3 and data[like].ndim in (2, 3):
                a = data[key] if data[key].ndim == 3 else np.repeat(data[key][None], count, 0)
                spare = max(shapes[like][1] - data[like].shape[-2], 0)
                fitted[key] = np.pad(a, [(0, 0), (0, spare), (0, 0)], constant_values=np.nan)
        if shapes == {key: a.shape for key, a in fitted.items()}:
            return program, fitted
        offered.append(shapes)
    raise ValueError(
        f"this export takes {' or '.join(map(str, offered))}, as [samples, grid…, channels], and was given "
        f"{ {key: a.shape for key, a in data.items()} }. For another grid or other points, name your files in "
        f"`oplab runs export {RUN['run']} NEW-DIR --python --inputs FILE`, with the flags of `oplab predict`"
    )


def check(data: dict[str, Array], gaps: bool) -> None:
    """Refuses values that are not finite, and warns of those far outside the training data."""
    for key, a in data.items():
        lacking = absent(data.get("points") if key == "inputs" else a if key.endswith("points") else None)
        sound = np.where(lacking, np.isnan(a), np.isfinite(a) | (np.isnan(a) & (gaps and key == "inputs")))
        need(sound.all(), f"the {key} hold {a[~sound][:1]} at {np.argwhere(~sound)[:1]}, where a number must be finite")
        need(not lacking.ndim or not lacking.all(axis=(1, 2)).any(), f"a sample's {key} are all NaN: leave it out")
        need(not key.startswith("axis") or (np.diff(a) > 0).all(), f"the coordinates of {key} must rise")
        name, most = {"inputs": ("field", 10), "params": ("param", 5)}.get(key, (key, 1.1))
        if f"statistics/{name}/mean" in weights():
            scaled = (a - weights()[f"statistics/{name}/mean"]) / weights()[f"statistics/{name}/spread"]
            squares = np.ma.masked_invalid(scaled.astype(float).reshape(len(a), -1, a.shape[-1]) ** 2)
            if squares.mean(axis=1).max() > most**2:
                warnings.warn(f"the {key} lie far outside those of training: check the units", stacklevel=3)


def predict(inputs: Any = None, params: Any = None, points: Any = None, target_points: Any = None,
            rollout: int | None = None, axes: Sequence[Any] = ()) -> Array:
    """Takes and gives arrays in the layouts of the run's files. Bad input, or a failed solve, raises a ValueError."""
    history, takes = RUN["history"], set.intersection(*(set(p["data"]) for p in RUN["programs"]))
    need(rollout is None or history and rollout > 0, "the rollout must be 1 or more, and is for runs on trajectories")
    if "inputs" not in takes:
        need((inputs is None) != (params is None), "the run was trained on params alone: give those, and no inputs")
        inputs, params = None, inputs if params is None else params
        points, target_points = None, points if target_points is None else target_points
    need(inputs is not None or "inputs" not in takes, "the run was trained on inputs: give them")
    need(params is not None or "params" not in takes, "the run was trained with params: give them with --params")
    given = {"params": params, "points": points, "target_points": target_points}
    given |= {f"axis {i}": np.atleast_2d(axis) for i, axis in enumerate(axes)}
    need(not any(np.iscomplexobj(a) for a in given.values()), "params and coordinates must be real")
    data = tensors("points.safetensors") if (HERE / "points.safetensors").exists() else {}
    data = data | {key: np.atleast_1d(np.asarray(a, np.float32)) for key, a in given.items() if a is not None}
    lone = column = False
    if inputs is not None:
        data["inputs"], lone, column = to_field(np.asarray(inputs))
    if params is not None and (lone or data["params"].ndim == 1):
        data["params"] = data["params"].reshape((1, -1) if lone else (-1, 1))
    count = len(data["inputs" if "inputs" in data else "params"])
    need(count > 0, "there are no samples")
    for key in sorted(takes):
        need(key in data or key == "index", f"each sample of this run has its own {key}: name that file too")
    data = {key: to_points(a, count) if key.endswith("points") else a for key, a in data.items()}
    sizes = {key: a.shape[-2] for key, a in data.items() if key.endswith("points")}
    program, data = choose(data, count)
    if inputs is not None:
        data["inputs"] = np.where(absent(data.get("points")), np.float32("nan"), data["inputs"])
    check(data, program["gaps"])

    states = [forward(program, data, count)]
    for _ in range(1, rollout or 1):  # a value that is missing from the last state stays so
        field, width = data["inputs"], states[-1].shape[-1]
        newest = np.where(np.isnan(field[..., -width:]), field[..., -width:], states[-1])
        data["inputs"] = np.concatenate([field[..., width:], newest], -1)
        states.append(forward(program, data, count))
    y = np.stack(states, 1) if history else states[0]
    return from_field(y[..., : sizes.get(program["at"]), :], program["output_layout"], lone, column)


def load(path: str | None) -> Array | None:
    need(path is None or path.endswith(".npy"), f"cannot read {path}: this script takes only .npy files")
    try:
        return None if path is None else np.load(path)
    except (ValueError, EOFError) as error:
        raise ValueError(f"cannot read {path} as an array of numbers: {error}") from None


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", metavar="IN.npy", nargs="?", help="inputs, or the params of a run on params alone")
    parser.add_argument("out", metavar="OUT.npy")
    parser.add_argument("--params", metavar="FILE", help="each sample's scalars, if the run was trained with any")
    parser.add_argument("--points", metavar="FILE", help="the inputs' coordinates (default: those that samples share)")
    parser.add_argument("--target-points", metavar="FILE", help="the coordinates to predict at")
    parser.add_argument("--axes", metavar="FILE", action="append", default=[],
                        help="each sample's own mesh, [samples, nodes]; once for each axis")
    parser.add_argument("--rollout", metavar="N", type=int, help="for trajectories: the states to predict (default: 1)")
    a = parser.parse_intermixed_args(arguments)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        out, read = Path(a.out), [a.inputs, a.params, a.points, a.target_points]
        need(out.suffix == ".npy" and out.parent.is_dir(), f"{out} must be a .npy file in a folder that exists")
        need(out.resolve() not in [Path(f).resolve() for f in read + a.axes if f], f"{out} is one of the files to read")
        need(a.inputs or a.params, "name both IN.npy and OUT.npy")
        inputs, params, points, target_points = map(load, read)
        np.save(out, predict(inputs, params, points, target_points, a.rollout, [load(f) for f in a.axes]))
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
