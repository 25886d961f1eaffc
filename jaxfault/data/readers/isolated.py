"""Parsers written in C can crash on a damaged file, which must not end the other files' run."""

import atexit
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any, TypeVar

from jaxfault.common.errors import InputError
from jaxfault.common.signals import starting_workers

Result = TypeVar("Result")


def in_another_process(parse: Callable[..., Result], *arguments: Any) -> Result:
    try:
        with starting_workers():
            future = _process().submit(parse, *arguments)
        result: Result = future.result()
    except BrokenExecutor:
        _process.cache_clear()
        raise InputError("it is damaged, or too large for memory. Save it again.") from None
    except KeyboardInterrupt:  # Or it would go on, and write into a folder that is being removed.
        _process().shutdown(kill_workers=True)
        _process.cache_clear()
        raise
    return result


@cache
def _process() -> Any:
    from loky import ProcessPoolExecutor

    quiet = {"PYTHONWARNINGS": "ignore", "PYTHONFAULTHANDLER": ""}
    process = ProcessPoolExecutor(1, env=quiet)
    atexit.register(process.shutdown, kill_workers=True)
    return process
