"""Matrices with a window in each row, and perhaps a vector of labels beside them."""

from dataclasses import replace

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Part, Table, Vector
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.roles import has_clock
from jaxfault.data.readers.windows import (
    MORE_THAN_CHANNELS,
    SHORTEST_WINDOW,
    are_windows,
    ask_for_layout,
    row_label,
    sample_columns,
    window_parts,
)


def matrix_windows(
    arrays: list[Vector], numbers: dict[str, float], options: ReadOptions
) -> list[Part]:
    """A recording for each row of the largest matrix and its like; none if they are channels."""
    matrices = [e for e in arrays if e.values.ndim in (2, 3) and e.values.dtype.kind in "iuf"]
    if options.layout == "rows" and not matrices:
        raise InputError("it holds no matrix, so its rows cannot be windows. Remove the option.")
    if options.layout == "columns" or not matrices:
        return []
    vectors = [each for each in arrays if each.values.ndim == 1]

    def beside(rows: int) -> list[Vector]:
        return [each for each in vectors if len(each.values) == rows]

    def label_for(rows: int) -> Vector | None:
        return row_label(beside(rows), options.label) if beside(rows) else None

    largest = max((each.values for each in matrices), key=np.size)
    undecided = not (options.layout or label_for(len(largest)))
    if undecided and len(largest) >= MORE_THAN_CHANNELS and label_for(largest.shape[-1]):
        # The labels show that each column is a window, as is usual in MATLAB.
        matrices, largest = [replace(e, values=e.values.T) for e in matrices], largest.T
    rows, samples, label = len(largest), max(largest.shape[1:]), label_for(len(largest))
    if not options.layout:
        longer = any(each.values.size > largest.size for each in vectors)
        if samples < SHORTEST_WINDOW or longer or (rows < SHORTEST_WINDOW and not label):
            return []
        if not are_windows(rows, samples, label, described=label is not None):
            edges = [Vector("", largest[:, 0]), Vector("", largest[0])] * (largest.ndim == 2)
            if any(map(has_clock, edges + vectors)) and min(rows, samples) < MORE_THAN_CHANNELS:
                return []
            raise ask_for_layout(rows, samples)

    sets: dict[int, list[Vector]] = {}  # such as X_train and X_test, by their numbers of rows
    for each in matrices:
        if each.values.shape[1:] == largest.shape[1:]:
            sets.setdefault(len(each.values), []).append(each)
    parts = []
    for count, members in sets.items():
        if (label := label_for(count)) is None and largest.ndim == 2:
            members[0], label = _without_edges(members[0], options.label)
        channels = [channel for member in members for channel in _channels(member)]
        title = members[0].name * (len(sets) > 1)
        parts += window_parts(channels, Table(beside(count), numbers=numbers), label, title)
    return parts


def _channels(matrix: Vector) -> list[Vector]:
    """Of (windows, samples, channels) or (windows, channels, samples), each channel's windows."""
    if matrix.values.ndim == 2:
        return [matrix]
    planes = np.moveaxis(matrix.values, 1 + int(np.argmin(matrix.values.shape[1:])), 0)
    return [Vector(f"{matrix.name or 'samples'}[{n}]", each) for n, each in enumerate(planes, 1)]


def _without_edges(matrix: Vector, label_option: str) -> tuple[Vector, Vector | None]:
    """Take out first or last columns that are no samples, and give the label among them."""
    columns = [Vector("", column) for column in matrix.values.T]
    samples, beside = sample_columns(columns)
    label = row_label(columns if label_option else beside, label_option)
    kept = {id(each) for each in samples if each is not label}
    if len(kept) < len(columns):
        matrix = replace(matrix, values=matrix.values[:, [id(each) in kept for each in columns]])
    return matrix, label
