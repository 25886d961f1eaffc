"""Code that is written for one fit, run for a whole stack with one visit to the GPU a step.

Each fit runs as a coroutine until it needs the device. When all have come that far, their
requests are answered by one mapped program, and each goes on with its own answer. So decisions,
rejectors and users' methods need no second version for stacks.
"""

from collections.abc import Callable, Hashable, Sequence
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

from jaxfault.common.stopwatch import stage
from jaxfault.engine.device import current_compute

_Request = TypeVar("_Request")
_Answer = TypeVar("_Answer")

_MOST_WINDOWS = 2**21  # whose embeddings wait in the host's memory at one time


class _Fit(greenlet):
    """It switches to its parent with a request, and is sent a function that gives the answer."""


def in_lockstep(calls: Sequence[Callable[[], _Answer]], windows: int) -> list[_Answer]:
    """The result of each fit's call, which handles up to so many windows."""
    if current_compute().mesh() is None:
        return [call() for call in calls]
    width = max(1, _MOST_WINDOWS // max(1, windows))
    with stage(None):  # each fit books its own time
        return [
            result
            for first in range(0, len(calls), width)
            for result in _run(calls[first : first + width])
        ]


def together(
    serve: Callable[..., list[_Answer]], static: tuple[Hashable, ...], request: _Request
) -> _Answer:
    """This fit's share of `serve(*static, requests)`, over all fits that ask the same of it."""
    fit = getcurrent()
    if not isinstance(fit, _Fit):
        return serve(*static, [request])[0]
    assert fit.parent is not None
    with stage(None):
        answer: Callable[[], _Answer] = fit.parent.switch(((serve, *static), request))
    return answer()


def _run(calls: Sequence[Callable[[], Any]]) -> list[Any]:
    fits = [_Fit(call) for call in calls]
    said = {}  # by each fit when it last stopped: a request, or in the end its result
    try:
        for fit in fits:
            fit.gr_context = copy_context()
            said[fit] = fit.switch()
        while waiting := [fit for fit in fits if not fit.dead]:
            question = said[waiting[0]][0]
            asking = [fit for fit in waiting if said[fit][0] == question]
            answers = _Answers(partial(*question, [said[fit][1] for fit in asking]))
            for number, fit in enumerate(asking):
                said[fit] = fit.switch(partial(answers.take, number))
    finally:
        for fit in fits:
            fit.throw()  # ends those that another's error has left waiting
    return [said[fit] for fit in fits]


class _Answers:
    """Worked out by the first fit to take its own, so that the time goes to the stage it is in."""

    def __init__(self, serve: Callable[[], list[Any]]) -> None:
        self._serve, self._left = serve, dict[int, Any]()

    def take(self, number: int) -> Any:
        self._left = self._left or dict(enumerate(self._serve()))
        return self._left.pop(number)
