"""Serves the arrays of one MATLAB, HDF5 or PyTorch file to python.go.

Usage: reader.py FORMAT FILE. It prints a JSON line that lists the arrays. For each
line that it then reads, an index and perhaps a start:stop:step for each axis, it prints
a JSON line and those elements in row-major order.
"""

import io
import json
import math
import os
import pickle
import struct
import sys
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

CUT_SHORT = "it is cut short: copy or save it again"
MATLAB_TYPES = {"double": "f8", "single": "f4", "logical": "b1", "sparse": "f8"} | {
    name: np.dtype(name).str
    for bits in (8, 16, 32, 64)
    for name in (f"int{bits}", f"uint{bits}")
}
TORCH_TYPES = {
    "DoubleStorage": "f8",
    "FloatStorage": "f4",
    "HalfStorage": "f2",
    "BFloat16Storage": "bfloat16",
    "LongStorage": "i8",
    "IntStorage": "i4",
    "ShortStorage": "i2",
    "CharStorage": "i1",
    "ByteStorage": "u1",
    "BoolStorage": "b1",
    "ComplexFloatStorage": "c8",
    "ComplexDoubleStorage": "c16",
    "UntypedStorage": "u1",
    "uint16": "u2",
    "uint32": "u4",
    "uint64": "u8",
}


class Refused(Exception):
    """An error whose text is already fit for the user."""


Box = tuple[slice, ...]


@dataclass
class Storage:
    """How an array that can be read in parts lies in its file. Strides and offset are in bytes."""

    strides: tuple[int, ...]
    chunk: tuple[int, ...] = ()  # the shape of the parts that are stored together
    offset: int | None = None  # given if the values lie there plainly, for Go to read
    entry: str = ""  # of a zip file, within which the offset counts


@dataclass
class Listed:
    """An array that is not yet loaded, or the reason why it cannot be. With no storage, its only box is ()."""

    name: str
    shape: tuple[int, ...] = ()
    descr: str = ""
    load: Callable[[Box], Any] = list
    error: str = ""
    storage: Storage | None = None


def packed_strides(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    """Gives row-major strides, clipped for Go where a shape is absurd."""
    return tuple(min(size * math.prod(shape[axis + 1 :]), 2**62) for axis in range(len(shape)))


def not_numbers(name: str, kind: str) -> Listed:
    return Listed(name, error=f"it is of class {kind}, not an array of numbers")


def struct_array_field(name: str, shape: tuple[int, ...], parts: list[Listed]) -> Listed:
    """Stacks a field's values, given in row-major order: s(i).x(j, k) is at [i, j, k]."""
    whose = f"it is a field of a {'×'.join(map(str, shape))} struct array"
    if not parts or any(part.error for part in parts):
        return Listed(name, error=f"{whose}, and not an array of numbers in each element")
    if len(shapes := sorted({part.shape for part in parts})) > 1:
        one, other = ("×".join(map(str, s)) for s in shapes[:2])
        return Listed(name, error=f"{whose}, {one} in one element and {other} in another: save them in one size")
    is_vector = len(shape) == 2 and 1 in shape
    outer = (len(parts),) if is_vector else shape
    dtype = np.result_type(*{part.descr for part in parts})

    def load(box: Box) -> Any:
        picked = np.arange(len(parts)).reshape(outer)[box[: len(outer)]]
        values = np.stack([dense(parts[i].load(box[len(outer) :])) for i in picked.flat], dtype=dtype)
        return values.reshape(picked.shape + values.shape[1:])

    whole, storage = outer + shapes[0], None
    if all(part.storage for part in parts):
        storage = Storage(packed_strides(whole, dtype.itemsize), (1,) * len(outer) + shapes[0])
    return Listed(name, whole, dtype.str, load, storage=storage)


def dense(values: Any) -> Any:
    return values.toarray() if hasattr(values, "toarray") else values


def list_mat5(path: str) -> Iterator[Listed]:
    import scipy.io

    # Each variable starts with its length. SciPy lists a file that lacks its end.
    with open(path, "rb") as file:
        header, starts = file.read(128), [128]
        order = "<" if header[126:] == b"IM" else ">"
        while len(tag := file.read(8)) == 8:
            starts.append(file.seek(struct.unpack(order + "II", tag)[1], os.SEEK_CUR))
        if tag or file.tell() > os.path.getsize(path):
            raise Refused(CUT_SHORT)

    def load(name: str, index: int, _: Box = ()) -> Any:
        # SciPy looks for a name from the file's start, so a small variable gets a file of its own.
        source: str | IO[bytes] = path
        if (size := starts[index + 1] - starts[index]) < 2**24:
            source = io.BytesIO(header + np.fromfile(path, "u1", size, offset=starts[index]).tobytes())
        read = partial(scipy.io.loadmat, source, appendmat=False, variable_names=[name])
        with warnings.catch_warnings():
            # MATLAB packs doubles as small integers. mat_dtype undoes that,
            # but would drop an imaginary part.
            warnings.simplefilter("error", np.exceptions.ComplexWarning)
            try:
                return read(mat_dtype=True)[name]
            except np.exceptions.ComplexWarning:
                return read()[name]

    def field(name: str, value: Any) -> Listed:
        if value.dtype.kind in "biufc":
            return Listed(name, value.shape, value.dtype.str, lambda _: value)
        return not_numbers(name, "char" if value.dtype.kind in "US" else "cell or object")

    def fields(name: str, value: Any) -> Iterator[Listed]:
        for key in value.dtype.names or ():
            inner = f"{name}.{key}"
            if value.size == 1:
                yield from fields(inner, value[key].item())
            else:
                yield struct_array_field(inner, value.shape, [field(inner, item) for item in value[key].flat])
        if not value.dtype.names:
            yield field(name, value)

    for index, (name, shape, kind) in enumerate(scipy.io.whosmat(path, appendmat=False)):
        if name == "__function_workspace__":
            continue
        if kind in MATLAB_TYPES:
            yield Listed(name, shape, MATLAB_TYPES[kind], partial(load, name, index))
        elif kind == "struct":
            yield from fields(name, load(name, index))
        else:
            yield not_numbers(name, kind)


def list_hdf5(path: str, matlab: bool = False) -> list[Listed]:
    import h5py

    file = h5py.File(path, "r", locking=False)
    cache = file.id.get_mdc_config()
    cache.max_size = cache.initial_size  # or with many data sets it grows to hundreds of MB
    file.id.set_mdc_config(cache)
    found: list[Listed] = []

    def visit(name: str) -> None:
        if matlab and (name.startswith("#") or "MATLAB_sparse" in parent(name).attrs):
            return
        if file.id.links.get_info(name.encode()).type == h5py.h5l.TYPE_EXTERNAL:
            found.append(Listed(name, error=f"it links to {file.get(name, getlink=True).filename}: read that"))
            return
        item = file.get(name)
        if matlab and item is not None and "MATLAB_sparse" in item.attrs:
            found.append(Listed(name, error="it is sparse: save it with full()"))
        elif matlab and is_struct_array_field(name, item):
            parts = [element_of(name, reference) for reference in item[()].T.flat]
            found.append(struct_array_field(name.replace("/", "."), item.shape[::-1], parts))
        elif isinstance(item, h5py.Dataset):
            found.append(describe_dataset(name, item, file, name, matlab))

    def is_struct_array_field(name: str, item: Any) -> bool:
        """It holds a reference for each element as a cell does, but has no class."""
        has_references = isinstance(item, h5py.Dataset) and h5py.check_ref_dtype(item.dtype)
        return bool(has_references) and "/" in name and "MATLAB_class" not in item.attrs

    def element_of(name: str, reference: Any) -> Listed:
        if isinstance(item := file[reference], h5py.Dataset):
            return describe_dataset(name, item, file, reference, True)
        return not_numbers(name, "struct")

    def parent(name: str) -> Any:
        return file[name.rpartition("/")[0] or "/"]

    file.visit_links(visit)  # visititems_links looks up each part of each name
    return found


def plain_offset(item: Any, dtype: np.dtype[Any], file: Any) -> int | None:
    """Says where a data set starts, if this file holds it in one piece, just as NumPy would."""
    import h5py

    offset, size = item.id.get_offset(), item.size * dtype.itemsize
    if offset is None or item.id.fileno != file.id.fileno or item.id.get_storage_size() != size:
        return None
    is_plain = item.id.get_type() == h5py.h5t.py_create(dtype, logical=True)
    return offset if is_plain and offset + size <= os.path.getsize(file.filename) else None


def describe_dataset(name: str, item: Any, file: Any, key: Any, matlab: bool) -> Listed:
    """Lists file[key], which each load opens anew, as an open data set keeps a cache."""
    dtype, shape = item.dtype, item.shape or ()
    if item.is_virtual or item.external:  # HDF5 gives zeros for a part that is absent
        return Listed(name, error="its values lie in other files: read those")
    if item.shape is None:
        return Listed(name, error="it has no shape and no values")
    if dtype.kind in "OS" and not matlab:
        return Listed(name, error="it holds text or references, not numbers")
    parts = dtype.names
    if parts in (("real", "imag"), ("re", "im"), ("r", "i")):
        dtype = np.result_type(dtype[0], np.complex64)
    elif parts:
        return Listed(name, descr="[")
    if matlab:
        name = name.replace("/", ".")
        kind = np.bytes_(item.attrs.get("MATLAB_class", b"cell")).decode()
        if kind not in MATLAB_TYPES:
            return not_numbers(name, kind)
        if not parts:
            dtype = np.dtype(MATLAB_TYPES[kind])
        if item.attrs.get("MATLAB_empty"):  # its values are its shape
            shape = tuple(int(n) for n in item[:32])
            return Listed(name, shape, dtype.str, lambda _: np.zeros(shape, dtype))
    order = slice(None, None, -1 if matlab else 1)  # MATLAB stores the first index fastest

    def load(box: Box) -> Any:
        values = np.asarray(file[key][box[order]])
        if parts:
            pairs, values = values, np.empty(values.shape, dtype)
            values.real, values.imag = pairs[parts[0]], pairs[parts[1]]
        return (values.T if matlab else values).astype(dtype, copy=False)

    strides, chunk = packed_strides(shape, dtype.itemsize), item.chunks or ()
    storage = Storage(strides[order], chunk[order], None if chunk else plain_offset(item, dtype, file))
    return Listed(name, shape[order], dtype.str, load, storage=storage)


@dataclass
class Tensor:
    """A view of a storage, as the arguments of torch's _rebuild_tensor give it."""

    descr: str
    key: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    flags: dict[str, bool]


def element(descr: str) -> np.dtype[Any]:
    return np.dtype("u2" if descr == "bfloat16" else descr)


class Skipped:
    """Stands for a class or function that a file names. It drops whatever it is given."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    __call__ = __setstate__ = __setitem__ = append = extend = add = __init__


def rebuild(storage: Any, offset: int, shape: Any, strides: Any, *rest: Any) -> Tensor | Skipped:
    descr, key = storage
    extra = list(rest[2:])  # past requires_grad and hooks: a type, or flags, or both
    if extra and isinstance(extra[0], str | type):
        descr = extra.pop(0)
    if not isinstance(descr, str):  # a type that NumPy lacks, such as float8
        return Skipped.__new__(descr)
    flags = extra[0] if extra and extra[0] else {}
    return Tensor(descr, key, offset, tuple(shape), tuple(strides), flags)


class TensorUnpickler(pickle.Unpickler):
    """Imports nothing that a file names: it knows a few names, and skips the rest."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.descrs: dict[str, str] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module in ("torch", "torch.storage") and name in TORCH_TYPES:
            return TORCH_TYPES[name]
        if module == "torch._utils" and name in (
            "_rebuild_tensor",
            "_rebuild_tensor_v2",
            "_rebuild_tensor_v3",
        ):
            return lambda *args: rebuild(*args)
        if module == "torch._utils" and name in ("_rebuild_parameter", "_rebuild_parameter_with_state"):
            return lambda tensor, *_: tensor
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch", "Size"):
            return tuple
        return type(f"{module}.{name}", (Skipped,), {})

    def persistent_load(self, pid: Any) -> Any:
        if pid[0] == "module":  # the old format keeps a class with its source
            return pid[1]
        _, descr, key, _, _, *view = pid
        if any(view):
            raise Refused("it is from PyTorch 0.3 or earlier: save it again")
        self.descrs[key] = descr
        return descr, key


def list_torch(path: str) -> Iterator[Listed]:
    archive = zipfile.ZipFile(path)
    names = archive.namelist()
    root = next(n for n in names if n.endswith("/data.pkl")).removesuffix("data.pkl")
    if root + "byteorder" in names and archive.read(root + "byteorder") != b"little":
        raise Refused("it is from a big-endian machine: save it as .npy")
    content = TensorUnpickler(archive.open(root + "data.pkl")).load()
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}

    def locate(tensor: Tensor) -> Storage | None:
        """Leaves to load a tensor that is broken, or whose signs are yet to be changed."""
        entry, size = f"{root}data/{tensor.key}", element(tensor.descr).itemsize
        if any(tensor.flags.values()) or len(tensor.shape) != len(tensor.strides) or 0 in tensor.shape:
            return None
        strides = tuple(s * size if n > 1 else 0 for n, s in zip(tensor.shape, tensor.strides, strict=True))
        end = (tensor.offset + 1) * size + sum((n - 1) * s for n, s in zip(tensor.shape, strides, strict=True))
        if min(tensor.offset, 0, *strides) < 0 or end > sizes.get(entry, 0):
            return None
        return Storage(strides, offset=tensor.offset * size, entry=entry)

    return tensors_in(content, "", lambda key: archive.read(f"{root}data/{key}"), locate, ())


def list_legacy_torch(path: str) -> Iterator[Listed]:
    """Reads the format before PyTorch 1.6: five pickles, and then the storages."""
    spans: dict[str, tuple[int, int]] = {}
    with open(path, "rb") as file:
        readers = [TensorUnpickler(file) for _ in range(5)]
        *_, content, keys = [reader.load() for reader in readers]
        for key in keys:
            (count,) = struct.unpack("<Q", file.read(8))
            if not isinstance(readers[3].descrs[key], str):  # so the later storages cannot be found
                raise Refused("it is in PyTorch's old format, with a quantized tensor: save it again")
            size = count * element(readers[3].descrs[key]).itemsize
            spans[key] = file.tell(), size
            if file.seek(size, os.SEEK_CUR) > os.path.getsize(path):
                raise Refused(CUT_SHORT)

    def storage(key: str) -> bytes:
        return np.fromfile(path, "u1", spans[key][1], offset=spans[key][0]).tobytes()

    return tensors_in(content, "", storage, lambda _: None, ())


def tensors_in(
    value: Any,
    name: str,
    storage: Callable[[str], bytes],
    locate: Callable[[Tensor], Storage | None],
    within: tuple[int, ...],
) -> Iterator[Listed]:
    """Names a tensor by the keys and indices that lead to it, with dots between."""

    def load(_: Box) -> Any:
        dtype = element(value.descr)
        if 0 in value.shape:
            return np.zeros(value.shape, dtype)
        data, size = storage(value.key), dtype.itemsize
        last = sum((n - 1) * s for n, s in zip(value.shape, value.strides, strict=True))
        if min(value.offset, 0, *value.strides) < 0:
            raise Refused("its layout is broken: copy or save it again")
        if (value.offset + last + 1) * size > len(data):
            raise Refused(CUT_SHORT)
        strides = [stride * size for stride in value.strides]
        view: Any = np.ndarray(value.shape, dtype, data, value.offset * size, strides)
        if value.flags.get("conj"):
            view = view.conj()
        return -view if value.flags.get("neg") else view

    if isinstance(value, Tensor):
        yield Listed(name or "tensor", value.shape, value.descr, load, storage=locate(value))
    elif isinstance(value, Skipped):
        advice = "" if name else ": save plain dense tensors, or a dict of them such as model.state_dict()"
        yield Listed(name or "object", error=f"it needs {type(value).__name__}, and nothing in a file is run{advice}")
    elif isinstance(value, dict | list | tuple) and id(value) not in within:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            inner = f"{name}.{key}" if name else str(key)
            yield from tensors_in(item, inner, storage, locate, (*within, id(value)))


FORMATS: dict[str, Callable[[str], Iterator[Listed] | list[Listed]]] = {
    "mat5": list_mat5,
    "mat73": partial(list_hdf5, matlab=True),
    "hdf5": list_hdf5,
    "torch": list_torch,
    "torch-legacy": list_legacy_torch,
}


def send(**message: Any) -> None:
    print(json.dumps(message, default=int), flush=True)


def explain(error: Exception) -> str:
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, MemoryError):
        return "it claims more than fits in memory: if it is sound, save fewer samples"
    cause = f"{type(error).__name__}: {error}"
    return f"it is broken or cut short ({cause}): copy or save it again"


def main(kind: str, path: str) -> None:
    try:
        arrays = list(FORMATS[kind](path))
    except Exception as error:  # noqa: BLE001 - the libraries raise every kind
        return send(error=explain(error))
    keys = ("name", "shape", "descr", "error")
    send(arrays=[{key: getattr(a, key) for key in keys} | {"storage": a.storage and vars(a.storage)} for a in arrays])
    for line in sys.stdin:
        index, *ranges = line.split()
        array, box = arrays[int(index)], tuple(slice(*map(int, text.split(":"))) for text in ranges)
        try:
            values = np.asarray(dense(array.load(box)), order="C")
        except Exception as error:  # noqa: BLE001
            send(error=explain(error))
            continue
        descr = array.descr if array.descr == "bfloat16" else values.dtype.str
        send(shape=values.shape, descr=descr)
        sys.stdout.buffer.write(values.reshape(-1).view("u1").data)
        sys.stdout.buffer.flush()
        del values  # before the next are loaded


if __name__ == "__main__":
    main(*sys.argv[1:])
