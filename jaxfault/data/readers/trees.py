"""From a tree of named arrays and numbers, as MATLAB, NumPy and HDF5 hold, to recordings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from jaxfault.data.readers.clock import is_axis
from jaxfault.data.readers.columns import Part, Table, Vector
from jaxfault.data.readers.delimited import may_be_thousands, to_number
from jaxfault.data.readers.limits import MAX_CHANNELS, refuse_past
from jaxfault.data.readers.matrices import matrix_windows
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.stacked import stacked_parts
from jaxfault.data.readers.windows import SHORTEST_WINDOW
from jaxfault.data.spelling import letters_of

_NAME_FIELDS = {"name", "names", "channelname", "channelnames", "channels", "signalname", "title"}


def tree_parts(tree: Any, options: ReadOptions) -> list[Part]:
    leaves = [leaf for leaf in _leaves("", tree, []) if leaf[0].values.size]
    arrays = [array for array, _ in leaves]
    numbers = {e.name: float(e.values) for e in arrays if not e.values.ndim and _is_numeric(e)}
    if parts := matrix_windows(arrays, numbers, options):
        return parts
    vectors: list[Vector] = []
    for array, titles in leaves:
        if array.values.dtype.kind not in "iufcmM":
            continue
        if array.values.ndim == 1:
            own = (
                len(titles) == 1
                and "." in array.name
                and not is_axis("", array.values, alone=False)
            )
            vectors.append(replace(array, title=titles[0] if own else ""))
        elif array.values.ndim == 2:
            vectors += _matrix_columns(array, titles, options)
    lengths = {len(each.values) for each in vectors if len(each.values) >= SHORTEST_WINDOW}
    words = [each for each in arrays if each.values.dtype.kind in "US" and each.values.ndim == 1]
    vectors += [each for each in words if len(each.values) in lengths]  # They may be labels.
    # Several vectors of one struct cannot all go by its name.
    taken = [each.title for each in vectors]
    vectors = [replace(e, title="") if taken.count(e.title) > 1 else e for e in vectors]
    return stacked_parts(Table(vectors, numbers=numbers), options.label)


def _leaves(name: str, value: Any, titles: list[str]) -> Iterator[tuple[Vector, list[str]]]:
    """Every array and number below `value`, under names like `rig.sensors[2].data`.

    Each comes with the names that its struct lists, as `Y.Name` does for `Y.Data`.
    """
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, dict):
        listed: Any = next((value[key] for key in value if letters_of(key) in _NAME_FIELDS), [])
        several = isinstance(listed, list) or getattr(listed, "ndim", 0) == 1
        titles = [_title(item) for item in (listed[:MAX_CHANNELS] if several else [listed])]
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, item, titles)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield Vector(name, np.array(value, str)), []
    elif isinstance(value, list):
        for index, item in enumerate(value):
            own = [titles[index]] if len(titles) == len(value) else []
            yield from _leaves(f"{name}[{index + 1}]", item, own)
    elif isinstance(value, str) and to_number(value) and not may_be_thousands(value):
        yield Vector(name, np.array(to_number(value))), []  # Some programs save settings as text.
    elif isinstance(value, np.ndarray | np.number | int | float):
        yield Vector(name, np.squeeze(value)), titles


def _title(item: Any) -> str:
    text = item.decode(errors="replace") if isinstance(item, bytes) else item
    return text.strip() if isinstance(text, str) else ""


def _is_numeric(array: Vector) -> bool:
    return array.values.dtype.kind in "iuf"


def _matrix_columns(matrix: Vector, titles: list[str], options: ReadOptions) -> list[Vector]:
    name, values = matrix.name, matrix.values
    columns = values.T if options.layout or values.shape[0] >= values.shape[1] else values
    refuse_past(MAX_CHANNELS, len(columns), "channels")
    titles = titles if len(titles) == len(columns) else [""] * len(columns)
    return [
        Vector(name and f"{name}[{index + 1}]", column, title=titles[index])
        for index, column in enumerate(columns)
    ]
