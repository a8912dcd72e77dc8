"""Writes arrays of odd shapes in every format into the folder given, with NumPy's own slices of them.

cases.json maps each file to what follows it in a spec. The result of a file's case n is the array "FILE n" of want.npz.
"""

import json
import os
import random
import shutil
import sys
from typing import Any

import h5py
import numpy as np
import scipy.io

fixtures = os.path.dirname(os.path.abspath(__file__))
os.chdir(sys.argv[1])
random.seed(1)
cases: dict[str, list[str]] = {}
want: dict[str, Any] = {}


def random_index(n: int) -> str:
    start, stop = (random.choice(["", "", "None", str(random.randint(-n - 2, n + 2))]) for _ in range(2))
    step = random.choice(["", ":", ":2", ": -1", ":-3", ":7"])
    return random.choice([str(random.randrange(-n, n)), ":", f"{start}:{stop}{step}", f"{start} : {stop}{step}"])


def random_slice(shape: tuple[int, ...]) -> str:
    indices = [random_index(n) for n in shape]
    start, stop = sorted(random.choices(range(len(shape) + 1), k=2))
    indices = random.choice([indices, indices[: max(stop, 1)], [*indices[:start], "...", *indices[stop:]]])
    if random.random() < 0.3:
        indices.insert(random.randint(0, len(indices)), "None")
    return "[" + random.choice([",", " , "]).join(indices) + random.choice(["]", ", ]"])


def expect(file: str, name: str, values: Any, count: int = 25) -> None:
    specs = cases.setdefault(file, [])
    for text in ["", "[::-1]"] + [random_slice(values.shape) for _ in range(count)]:
        result = np.asarray(eval("values" + text))
        if result.size:
            want[f"{file} {len(specs)}"] = np.array(result, result.dtype.newbyteorder("<"), order="C")
            specs.append((name and ":" + name) + text)


def counting(shape: tuple[int, ...], dtype: str) -> Any:
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def padded(parts: list[Any], dtype: str) -> Any:
    nan = complex(np.nan, np.nan) if dtype[0] == "c" else np.nan
    whole = np.full((len(parts), max(map(len, parts)), *parts[0].shape[1:]), nan, dtype)
    for row, part in zip(whole, parts, strict=True):
        row[: len(part)] = part
    return whole


x = counting((5, 3, 7, 2), "f4")
z = (x - 2j * x).astype("c16")
large = counting((13, 11, 2003), "f4")  # more than one read's window
plain = {"c": x, "f": np.asfortranarray(z.astype(">c16")), "large": large, "large-f": np.asfortranarray(large)}
np.savez("stored.npz", **plain)
np.savez_compressed("deflated.npz", **plain)
for name, values in plain.items():
    np.save(name + ".npy", values)
    for file, key in [(name + ".npy", ""), ("stored.npz", name), ("deflated.npz", name)]:
        expect(file, key, values, 5 if "large" in name else 40)

table = counting((7, 3), "f8") + 0.5
np.savetxt("table.csv", table, delimiter=",", header="t,u [m],v", comments="")
expect("table.csv", "", table)
expect("table.csv", "v,u [m]", table[:, [2, 1]])

runs = counting((12, 5, 3), "f4")
meshes = [counting((n, 3), "i2") + n for n in (4, 7, 0, 5)]
groups = {f"{i}/data": run for i, run in enumerate(runs)} | {"3/deeper/data": x, "odd[0]": x, "a*:b": z, "ab:b": x}
for dtype in ("i2", "f2", "f4", "c8"):
    groups |= {f"mesh{i}/{dtype}": mesh.astype(dtype) for i, mesh in enumerate(meshes)}
np.savez_compressed("groups.npz", **groups)
with h5py.File("groups.h5", "w", userblock_size=512) as h5:
    for i, (name, values) in enumerate(groups.items()):
        h5.create_dataset(name, data=values, compression="gzip" if name.startswith("mesh") and i % 2 else None)
    h5["big-endian"], h5["bool"] = x.astype(">i4"), x % 3 == 0
    h5.create_dataset("chunked", data=large, chunks=(13, 2, 50), compression="gzip")
    h5["elsewhere"] = h5py.ExternalLink("v73.mat", "x")
    h5.create_dataset("unwritten", (3, 5), "f4", fillvalue=7)
    shifted = h5py.h5t.STD_I32LE.copy()  # its bytes are not NumPy's
    shifted.set_precision(16)
    shifted.set_offset(8)
    h5py.h5d.create(h5.id, b"shifted", shifted, h5py.h5s.create_simple(x.shape))
    h5["shifted"][...] = x.astype("i4")
for file in ("groups.npz", "groups.h5"):
    expect(file, "/*/data", runs)
    expect(file, "odd[0]", x, 3)
    expect(file, "a*:b", z, 3)
    for dtype in ("i2", "f2", "f4", "c8"):
        expect(file, f"mesh*/{dtype}", padded(meshes, dtype.replace("i2", "f8")), 10)
expect("groups.h5", "big-endian", x.astype("i4"))
expect("groups.h5", "shifted", x.astype("i4"))
expect("groups.h5", "bool", x % 3 == 0)
expect("groups.h5", "chunked", large, 5)
expect("groups.h5", "unwritten", np.full((3, 5), 7, "f4"), 3)

scipy.io.savemat("runs.mat", {f"u{i}": run for i, run in enumerate(runs)} | {"z": z}, do_compression=True)
expect("runs.mat", "u*", runs)
expect("runs.mat", "z", z, 5)

i, j, k = np.indices((2, 3, 4))
block = 100.0 * i + 10 * j + k  # as in make.py
for file, name, values in [
    ("v73.mat", "x", block),
    ("v73.mat", "z", block - 1j * block),
    ("structs-v73.mat", "runs.x", block),
    ("structs-v73.mat", "grid.x", block[:, :, None]),
    ("data.pt", "view", block.astype("f4")),
    ("data.pt", "z", block - 1j * block),
    ("legacy.pt", "nested.*.x", block.astype("f4")[None]),
    ("data.safetensors", "brain", block.astype("f4")),
]:
    shutil.copy(os.path.join(fixtures, file), file)
    expect(file, name, values)

np.savez("want.npz", **want)
with open("cases.json", "w") as out:
    json.dump(cases, out)
