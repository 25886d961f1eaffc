"""Tables with a window in each row. Each row is a recording: they are never joined."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.clock import words_of
from jaxfault.data.readers.columns import Channel, Part, Table, Values, Vector
from jaxfault.data.readers.facts import fact_named, facts_at, is_categorical, named_label
from jaxfault.data.readers.rates import named_clues
from jaxfault.data.readers.stacked import changes_quickly

SHORTEST_WINDOW = 32
MORE_THAN_CHANNELS = 256
_CHANNEL_WORDS = {"ch", "chan", "channel", "ai", "sensor", "kanal", "mic", "acc", "accel"}


def ask_for_layout(rows: int, columns: int) -> InputError:
    return InputError(
        f"its {rows:,} rows of {columns:,} numbers may be {rows:,} windows, one a row, or "
        f"{columns:,} channels, one a column. Add [layout=rows] or [layout=columns] after the path."
    )


def sample_columns(vectors: Sequence[Vector]) -> tuple[list[Vector], list[Vector]]:
    """The columns whose names differ only by a number, like `x1`, `x2` or none, and the others."""
    stems = [re.sub(r"[-+]?[\d.]+(e[-+]?\d+)?", "#", each.name) for each in vectors]
    usual = Counter(stems).most_common(1)[0][0] if stems else ""
    inside = [
        n for n, each in enumerate(vectors) if stems[n] == usual and each.values.dtype.kind in "iuf"
    ]
    if len(inside) >= SHORTEST_WINDOW:
        middle = [vectors[n].values for n in inside[len(inside) // 2 :][:8]]
        for edge in inside[:3], inside[:-4:-1]:
            apart = list(takewhile(lambda n: _stands_apart(vectors[n].values, middle), edge))
            if len(apart) < 3:  # More are padding.
                inside = [n for n in inside if n not in apart]
    chosen = set(inside)
    return [vectors[n] for n in inside], [v for n, v in enumerate(vectors) if n not in chosen]


def _stands_apart(values: Values, samples: list[Values]) -> bool:
    """Whether a column is a label or a count, where no heading says so."""
    if len(values) < 4 or (values % 1 != 0).any():
        return False
    return bool(
        np.mean(np.concatenate(samples) % 1 > 0) > 0.5
        or (np.diff(values) == 1).all()
        or 4 * len(np.unique(values)) <= min(len(np.unique(each)) for each in samples)
    )


def are_windows(rows: int, samples: int, label: Vector | None, described: bool) -> bool:
    """Whether it is certain. `described` is for a table with more than its samples in a row."""
    shuffled = label is not None and changes_quickly(label.values)
    return rows < SHORTEST_WINDOW or shuffled or (described and samples >= MORE_THAN_CHANNELS)


def names_channels(vector: Vector) -> bool:
    return not _CHANNEL_WORDS.isdisjoint(words_of(vector.name))


def row_label(beside: Sequence[Vector], option: str) -> Vector | None:
    """The label column by its name or, failing that, the one column that classes could be in."""
    if (label := named_label(beside, option)) or option:
        return label
    classes = [
        each
        for each in beside
        if is_categorical(each.values)
        and fact_named(each.name) not in ("recording", "bearing")
        and len(set(each.values.tolist())) < len(each.values)
        and (each.values.dtype.kind not in "iuf" or re.fullmatch(r"(?i)y(_\w+)?|\d*", each.name))
    ]
    return classes[0] if len(classes) == 1 else None


def window_parts(
    matrices: Sequence[Vector], beside: Table, label: Vector | None, title: str = ""
) -> list[Part]:
    """`matrices` are the channels, with a row a window; `beside` has a value for each window."""
    clues = [
        *beside.clues,
        *(c for name, n in beside.numbers.items() for c in named_clues(name, n)),
    ]
    numeric = [each for each in beside.vectors if each.values.dtype.kind in "iuf"]
    rates = [each for each in numeric if named_clues(each.name, 1)]
    # A column such as `file` says which rows were cut from one recording, if its values repeat.
    sources = [each for each in beside.vectors if fact_named(each.name) == "recording"]
    sources = [each for each in sources if len(set(each.values.tolist())) < len(each.values)]
    parts = []
    for row in range(len(matrices[0].values)):
        own = clues + [c for e in rates for c in named_clues(e.name, float(e.values[row]))]
        channels = [
            Channel(each.name or "samples", partial(_unpadded, each.values[row]), own, each.flaw)
            for each in matrices
        ]
        facts = facts_at(row, label, beside.vectors)
        facts["trial"] = " ".join(str(each.values[row]) for each in sources)
        parts.append(Part(channels, f"{title} row {row + 1}".strip(), facts, is_window=True))
    return parts


def _unpadded(window: Values) -> Values:
    """A row that is shorter than the others ends in empty cells."""
    filled = np.flatnonzero(~np.isnan(window))
    return np.array(window[: filled[-1] + 1 if len(filled) else 0])
