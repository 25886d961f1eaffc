"""Parsers written in C can crash on a damaged file, which must not end the other files' run."""

import atexit
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any, TypeVar

from jaxfault.common.errors import InputError

Result = TypeVar("Result")


def in_another_process(parse: Callable[..., Result], *arguments: Any) -> Result:
    try:
        result: Result = _process().submit(parse, *arguments).result()
    except BrokenExecutor:
        _process.cache_clear()
        raise InputError("it is damaged, or too large for memory. Save it again.") from None
    return result


@cache
def _process() -> Any:
    from loky import ProcessPoolExecutor

    quiet = {"PYTHONWARNINGS": "ignore", "PYTHONFAULTHANDLER": ""}
    process = ProcessPoolExecutor(1, initializer=_leave_interrupts_to_the_parent, env=quiet)
    atexit.register(process.shutdown, kill_workers=True)
    return process


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
