"""Writes the fixtures beside it. Needs NumPy, SciPy, h5py, hdf5storage, safetensors and PyTorch.

Every array but those named below is 2×3×4, with 100i + 10j + k at [i, j, k].
A complex one has the negative of that as its imaginary part, and a bool says if it is odd.
"""

import argparse
import collections
import os
from typing import Any

import h5py
import hdf5storage
import numpy as np
import safetensors.torch
import scipy.io
import scipy.sparse
import torch

os.chdir(os.path.dirname(os.path.abspath(__file__)))
i, j, k = np.indices((2, 3, 4))
x = 100.0 * i + 10 * j + k
z = x - 1j * x
odd = x % 2 == 1
square = np.array([[1.0, 2], [3, 4]])

np.save("plain.npy", x)
np.save("square-fortran.npy", np.asfortranarray(square))
np.save("big-endian.npy", np.asfortranarray(z.astype(">c8")))
np.save("objects.npy", np.array([{}, []], dtype=object))
np.save("records.npy", np.zeros(2, dtype=[("shape", "f4"), ("b", "i2")]))
with open("version3.npy", "wb") as npy:
    np.lib.format.write_array(npy, x.astype("f4"), version=(3, 0))
reals = ["u1", "u2", "u4", "u8", "i1", ">i2", "i4", ">i8", "f2", ">f4", "f8"]
typed: dict[str, Any] = {np.dtype(t).name: x.astype(t) for t in reals}
typed |= {"complex64": z.astype("c8"), "complex128": z.astype(">c16"), "bool": odd}
np.savez_compressed("types.npz", **typed)
np.savez_compressed("long.npz", x=x.astype("g"), z=z.astype("G"))
np.savez(
    "edges.npz",
    scalar=-2.5,
    empty=np.zeros((0, 3)),
    text="note",
    half=np.array([6e-8, -65504, np.inf, np.nan], "f2"),
    large=np.array([-(2**63), 2**63 - 1]),
)

variables = {"x": x, "z": z, "odd": odd, "s": {"x": x.astype("f4")}, "note": "text"}
sparse = {"sparse": scipy.sparse.csc_matrix(square)}
scipy.io.savemat("v6.mat", variables | sparse)
scipy.io.savemat("v7.mat", variables | sparse, do_compression=True)
hdf5storage.savemat(
    "v73.mat", variables, store_python_metadata=False, truncate_existing=True
)

with h5py.File("data.h5", "w") as h5:
    h5.create_dataset("train/x", data=x.astype(">f4"), compression="gzip")
    h5["z"], h5["odd"], h5["note"] = z, odd, "text"
    h5["alias"] = h5py.SoftLink("/train/x")
    h5.create_dataset("huge", shape=(2**20, 2**20), dtype="f8", chunks=(8, 8))

t = torch.tensor(x, dtype=torch.float32)
padded = torch.cat([t, t]).permute(2, 0, 1).contiguous()
tensors = {
    "x": t,
    "view": padded.permute(1, 2, 0)[2:],
    "z": torch.tensor(z.conj()).conj(),
    "odd": torch.tensor(odd),
    "nested": [{"x": torch.nn.Parameter(t.bfloat16())}],
    "epoch": 3,
}
torch.save(tensors | {"uint16": t.to(torch.uint16)}, "data.pt")
torch.save(tensors, "legacy.pt", _use_new_zipfile_serialization=False)
torch.save(t, "single.pt")
safetensors.torch.save_file(
    {"x": t, "brain": t.bfloat16(), "odd": torch.tensor(odd)}, "data.safetensors"
)


class Mkdir:
    """Makes a folder if it is unpickled without care."""

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, ("executed",)


torch.save({"x": t, "code": Mkdir()}, "code.pt")

# A neuraloperator state_dict names functions and classes in its metadata.
metadata = {"non_linearity": torch.nn.functional.gelu, "conv_module": torch.nn.Conv1d}
checkpoint = {
    "x": t,
    "_metadata": metadata,
    "args": argparse.Namespace(rate=0.1),
    "history": collections.defaultdict(list, loss=[1.0]),
    "layer": torch.nn.Identity(),
    "sparse": t.to_sparse(),
}
torch.save(checkpoint | {"eight": t.to(torch.float8_e4m3fn)}, "checkpoint.pt")
torch.save(checkpoint | {"layer": None}, "checkpoint-legacy.pt", _use_new_zipfile_serialization=False)
torch.save(torch.nn.Identity(), "model.pt")
safetensors.torch.save_file(
    {"z": torch.tensor(z, dtype=torch.complex64), "eight": t.to(torch.float8_e4m3fn)}, "complex.safetensors"
)

# runs(i).x is x[i], and grid(i, j).x is the row x[i, j].
runs = np.empty((1, 2), [("x", "O"), ("z", "O"), ("ragged", "O"), ("note", "O")])
for n in range(2):
    runs[0, n] = x[n], z[n], np.ones((1, n + 2)), "text"
grid = np.empty((2, 3), [("x", "O")])
for at in np.ndindex(2, 3):
    grid[at] = (x[at][None],)
structs = {"runs": runs, "grid": grid, "outer": {"runs": runs}}
scipy.io.savemat("structs-v7.mat", structs, do_compression=True)
hdf5storage.savemat("structs-v73.mat", structs, store_python_metadata=False, truncate_existing=True)
