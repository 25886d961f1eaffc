"""What a run is asked to do."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from jaxfault.common.choices import Search, Side
from jaxfault.engine.device import Compute
from jaxfault.running.observer import Observer
from jaxfault.suites.variants import MethodRequest

if TYPE_CHECKING:
    from jaxfault.running.executing.placement import Placement

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Request:
    """What is left as None is the suite's own choice.

    Args:
        suite: A built-in suite's name, a suite's TOML file, a manifest or a folder of recordings.
        methods: Names such as "mlcae-knn[k=7]", method files, classes or instances.
        seeds: Run with seeds 0 to this, less one.
        only: Some of the suite's tasks, by name or by pattern: "C0->C3", ["C0->*", "C1->C2"].
        tune: Choose among each method's variants on a validation split of the source, and report
            the choice as METHOD[tuned], beside METHOD[oracle], which picks by test labels.
        labels: Also run each task with only so many labelled windows of each class.
        labels_from: "source" or "target".
        epochs: For every method that trains in epochs.
        neighbors: "exact", "approx" or "auto", for every method that votes.
        data: The folder of public data sets.
        out: The run folder; by default runs/SUITE. Fits that it holds are not trained again.
        sample_rate: In Hz, for a manifest's files that state none.
        channel: For a manifest's rows that name none.
        overwrite: Replace the run that the folder holds.
        keep_models: Save each fit, for `kept_model`.
        page: Whether to draw report.html.
        compute: The device and the precision.
        placement: `Slurm(...)`, to train on a cluster.
        observer: Hears of the progress. By default, messages go to standard error.
        command: How run.json names this call.
    """

    suite: str | Path
    _: KW_ONLY
    methods: MethodRequest | Sequence[MethodRequest] | None = None
    seeds: int | None = None
    only: str | Sequence[str] | None = None
    tune: bool | None = None
    labels: Sequence[int] | None = None
    labels_from: Side | None = None
    epochs: int | None = None
    neighbors: Search | None = None
    data: str | Path | None = None
    out: str | Path | None = None
    sample_rate: float | None = None
    channel: str | None = None
    overwrite: bool = False
    keep_models: bool = False
    page: bool = True
    compute: Compute | None = None
    placement: "Placement | None" = None
    observer: Observer | None = None
    command: str = "jaxfault.run"

    def budget(self) -> dict[str, Any]:
        """The protocol's keys that it replaces."""
        asked = {"labels": self.labels, "labels_from": self.labels_from}
        return {key: value for key, value in asked.items() if value is not None}

    def resolved_compute(self) -> Compute:
        compute = self.compute or Compute()
        return self.placement.check(compute) if self.placement else compute.resolved()


def called_like(
    request: Callable[_Arguments, Request],
) -> Callable[[Callable[[Request], _Result]], Callable[_Arguments, _Result]]:
    """Let a function of one request be called with that request's arguments, and document them."""

    def decorate(function: Callable[[Request], _Result]) -> Callable[_Arguments, _Result]:
        @wraps(function)
        def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
            return function(request(*arguments, **options))

        returned = signature(function).return_annotation
        vars(call)["__signature__"] = signature(request).replace(return_annotation=returned)
        call.__doc__ = f"{function.__doc__}\n\n    {request.__doc__}"
        return call

    return decorate
