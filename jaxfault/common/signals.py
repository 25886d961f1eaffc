"""Ctrl-C and SIGTERM: ending with everything cleaned up, and with no traceback."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_STOPS = (signal.SIGINT, signal.SIGTERM)
_PAUSE_SECONDS = 0.05
_MOST_PAUSES = 100


class _Stop(KeyboardInterrupt):
    """Python would end by SIGINT, whatever the signal, had a plain one passed through `exec`."""


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Have either signal unwind the block, and then exit with the status that a shell expects."""
    received: list[int] = []
    report = sys.unraisablehook

    def again_soon() -> None:
        threading.Timer(_PAUSE_SECONDS, os.kill, (os.getpid(), received[0])).start()

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        # A compiled library may crash if it is interrupted while it is being imported.
        callers = (caller.f_code.co_qualname for caller, _ in traceback.walk_stack(frame))
        importing = any(caller.startswith("ExtensionFileLoader.") for caller in callers)
        if importing and len(received) < _MOST_PAUSES and os.name == "posix":
            again_soon()
        else:
            raise _Stop

    def stop_again(unraisable: Any) -> None:
        # Python only prints an exception that is raised in a finaliser or a collector's callback.
        if unraisable.exc_type is _Stop:
            again_soon()
        elif not received:
            report(unraisable)

    sys.unraisablehook = stop_again
    try:
        with _handled_by(stop):
            yield
    except BaseException:  # A library may have turned it into another error.
        if received:
            sys.exit(128 + received[0])
        raise
    finally:
        sys.unraisablehook = report


@contextmanager
def starting_workers() -> Iterator[None]:
    """Put both signals off until the block ends. Processes started in it never hear Ctrl-C."""
    from multiprocessing import resource_tracker

    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # Its start would unblock the signal again.
    received: list[int] = []
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # which a child inherits
    try:
        with _handled_by(lambda number, _: received.append(number)):
            yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handled_by(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that is ignored, as in a shell's background job, stays so."""
    in_main = threading.current_thread() is threading.main_thread()
    heard = [n for n in _STOPS if in_main and signal.getsignal(n) not in (signal.SIG_IGN, None)]
    earlier = {number: signal.signal(number, handler) for number in heard}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
