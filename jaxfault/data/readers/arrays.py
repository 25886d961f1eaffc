"""MATLAB and NumPy files: trees of named arrays and numbers."""

import atexit
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Column, Values, table_columns
from jaxfault.data.readers.limits import MAX_BYTES, MAX_COLUMNS, refuse_past


def read_matlab(path: Path) -> list[Column]:
    try:
        variables = _matlab_process().submit(_read_mat, path.absolute()).result()
    except BrokenExecutor:
        _matlab_process.cache_clear()
        raise InputError("it is damaged, or too large for memory. Save it again.") from None
    # Only v5 files have this entry. A v7.3 file's variables come in an order that varies by run.
    ordered = "__header__" in variables
    return _columns(_leaves("", variables, ordered=ordered))


@cache
def _matlab_process() -> Any:
    """SciPy's parser can crash on a damaged file, which must not end the other files' run."""
    from loky import ProcessPoolExecutor

    process = ProcessPoolExecutor(1, env={"PYTHONWARNINGS": "ignore", "PYTHONFAULTHANDLER": ""})
    atexit.register(process.shutdown)
    return process


def _read_mat(path: Path) -> Any:
    from pymatreader import read_mat

    return read_mat(path)


def read_numpy(path: Path) -> list[Column]:
    with path.open("rb") as file:
        magic = file.read(6)
        if magic.startswith(b"PK"):
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                unpacked = sum(entry.file_size for entry in archive.zip.infolist())
                refuse_past(MAX_BYTES, unpacked, "bytes once unpacked")
                return _columns(_leaves("", dict(archive)))
    if magic != np.lib.format.MAGIC_PREFIX:
        raise InputError("it is not a NumPy file. Save the samples with numpy.save.")
    return _columns(_leaves("", np.load(path, mmap_mode="r", allow_pickle=False)))


def _leaves(name: str, value: Any, *, ordered: bool = True) -> Iterator[tuple[str, Values]]:
    """Every array and number below `value`, under names like `rig.sensors[2].data`."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, dict):
        for key in value if ordered else sorted(value):
            yield from _leaves(f"{name}.{key}" if name else key, value[key], ordered=ordered)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _leaves(f"{name}[{number}]", item, ordered=ordered)
    elif isinstance(value, np.ndarray | np.number | int | float):
        yield name, np.squeeze(value)


def _columns(leaves: Iterator[tuple[str, Values]]) -> list[Column]:
    table: list[tuple[str, Values]] = []
    numbers: dict[str, float] = {}
    for name, array in leaves:
        if array.dtype.kind not in "iufcmM" or array.size == 0:
            continue
        if array.ndim == 0 and array.dtype.kind in "iuf":
            numbers[name] = float(array)
        elif array.ndim == 1:
            table.append((name, array))
        elif array.ndim == 2:
            vectors = array.T if array.shape[0] >= array.shape[1] else array
            refuse_past(MAX_COLUMNS, len(vectors), "columns")
            table += [(name and f"{name}[{n}]", each) for n, each in enumerate(vectors, 1)]
    return table_columns(table, numbers=numbers)
