"""A protocol whose tasks the suite lists, each with its sources and its targets."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.common.settings import Settings
from jaxfault.data.recording import Recording
from jaxfault.protocols.base import Protocol
from jaxfault.protocols.folds import several
from jaxfault.protocols.task import Split, Task


def _as_names(given: Any) -> list[str]:
    """One name needs no brackets, and a condition such as 1797 no quotes."""
    names = given if isinstance(given, list | tuple) else [given]
    return list(dict.fromkeys(map(str, names)))


Names = Annotated[tuple[str, ...], BeforeValidator(_as_names), Field(min_length=1)]


class Transfer(Settings):
    source: Names
    target: Names
    name: str = ""
    """By default as in "C0+C1->C3"."""

    @property
    def task_name(self) -> str:
        return self.name or f"{'+'.join(self.source)}->{'+'.join(self.target)}"

    @model_validator(mode="after")
    def _sides_differ(self) -> Self:
        if both := [name for name in self.target if name in self.source]:
            raise ValueError(f"{both[0]} is both a source and a target of one task")
        return self


class NamedTransfer(Protocol):
    kind: Literal["named-transfer"] = "named-transfer"
    by: Literal["condition", "machine", "bearing"] = "condition"
    """What the sources and targets are the names of."""
    transfers: tuple[Transfer, ...] = Field(min_length=1)

    def description(self) -> str:
        return f"Each task trains on some {self.by}s, which the suite names, and tests on others."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        groups = several(self.by, recordings)

        def side(names: Sequence[str]) -> Split:
            if strangers := [name for name in names if name not in groups]:
                raise InputError(unknown_name(self.by, strangers[0], groups))
            return Split.whole(index for name in groups if name in names for index in groups[name])

        for each in self.transfers:
            ends = "+".join(each.source), "+".join(each.target)
            yield Task(each.task_name, *ends, side(each.source), side(each.target))

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [transfer.task_name for transfer in self.transfers]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two transfers are named {twice[0]}")
        return self
