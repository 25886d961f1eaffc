"""Columns that say something about a recording, such as its label, and hold none of its samples."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.readers.columns import Values, Vector
from jaxfault.data.spelling import letters_of

_MOST_CLASSES = 200
_FACTS = {
    "label": r"(fault|class|defect|health)?(labels?|class(es)?|category)(id|name)?|targets?"
    r"|(fault|defect)s?(type|name|id|code|state)?|healthstate|标签",
    "condition": r"(operating)?condition",
    "bearing": r"bearing(id|name)?",
    "recording": r"(file|recording|record|run|trial|segment|window|experiment)(id|name|no)?|id",
}


def fact_named(name: str) -> str:
    """Which fact a column of this name may hold; empty if none."""
    letters = letters_of(name.rpartition(".")[2])
    return next((fact for fact, names in _FACTS.items() if re.fullmatch(names, letters)), "")


def is_categorical(values: Values) -> bool:
    """Whether these are words, or a few whole numbers."""
    if values.dtype.kind not in "iuf":
        return values.dtype.kind in "OUSb"
    sample = values[:: len(values) // 10_000 + 1]
    sample = sample[~np.isnan(sample)]
    return bool((sample % 1 == 0).all()) and 0 < len(np.unique(sample)) <= _MOST_CLASSES


def named_label(vectors: Sequence[Vector], wanted: str) -> Vector | None:
    """The column that the option `label` names or, without it, one that is called a label."""
    if wanted == "none":
        return None
    if not wanted:
        named = [each for each in vectors if fact_named(each.name) == "label"]
        named.sort(key=lambda each: "label" not in each.name.lower())
        return next((each for each in named if is_categorical(each.values)), None)
    by_name = {str(number): each for number, each in enumerate(vectors, 1)}
    by_name |= {each.name.casefold(): each for each in vectors if each.name}
    if wanted.casefold() not in by_name:
        raise InputError(unknown_name("label column", wanted, [e.name for e in vectors[-20:]]))
    return by_name[wanted.casefold()]


def facts_at(row: int, label: Vector | None, others: Sequence[Vector]) -> dict[str, Any]:
    """What the label column, and those named for a condition, a bearing or a speed, say there."""
    facts: dict[str, Any] = {"label": _text(label.values[row])} if label else {}
    for each in others:
        value = each.values[row]
        if (fact := fact_named(each.name)) in ("condition", "bearing") and each is not label:
            facts[fact] = _text(value)
        elif letters_of(each.name) == "rpm" and each.values.dtype.kind in "iuf" and value > 0:
            facts["rpm"] = float(value)
    return facts


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.12g}"
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if value is None else unicodedata.normalize("NFC", text.strip())
