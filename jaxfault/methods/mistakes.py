"""Reporting a mistake in a user's method by its file and line, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError

USERS_FILES: set[Path] = set()
"""The method files that have been loaded, and the neighbours that they import."""
DEFINED_AT: WeakKeyDictionary[type, str] = WeakKeyDictionary()
"""The file and line of each method that came from one of those."""


def mistake_in(method: type, what: str) -> InputError:
    name = getattr(method, "name", method.__name__)
    return InputError(
        f"{DEFINED_AT[method]}: {what}" if method in DEFINED_AT else f"{name}: {what}"
    )


def checked_rows(method: type, giver: str, rows: Any, count: int, width: int = 0) -> Floats:
    array = np.asarray(rows)
    if array.ndim != 2 or array.shape != (count, width or array.shape[1]):
        due = f"({count}, {width or 'any width'})"
        raise mistake_in(method, f"{giver} gave the shape {array.shape}, not {due}.")
    return array


@contextmanager
def located(method: type | None = None) -> Iterator[None]:
    """An error in a method file's code, or in our use of its `method`, becomes an `InputError`.

    The error itself is kept as the cause, for a debugger.
    """
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        lines = [(frame.filename, frame.lineno) for frame in extract_tb(error.__traceback__)]
        text = str(error).strip().partition("\n")[0]
        if isinstance(error, SyntaxError) and error.filename:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
        what = f"{type(error).__name__}: {text}"
        for file, line in reversed(lines):
            if Path(file) in USERS_FILES:
                raise InputError(f"{file}, line {line}: {what}") from error
        if method is not None and method in DEFINED_AT and not isinstance(error, OSError):
            raise mistake_in(method, what) from error
        raise
