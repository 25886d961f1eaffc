"""One `[[data]]` table of a suite: which recordings make up one machine."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from jaxfault.common.settings import Settings
from jaxfault.data.public_sets import has_no_labels
from jaxfault.data.readers.options import split_options
from jaxfault.data.spelling import letters_of

Value = bool | int | float | str
Selection = dict[str, Value | Annotated[list[Value], Field(min_length=1)]]
"""Rows whose every named column holds the value, or one of the values."""

_SOURCES = ("dataset", "manifest", "simulated")
_DATASET_KEYS = (
    "select",
    "condition",
    "conditions",
    "ranges",
    "rpm",
    "label",
    "classes",
    "bearing",
    "complete",
    "files",
    "orders",
    "seen_in_design",
)


class RigSpec(Settings):
    """The simulated rig. Each seed is another set of bearings."""

    seed: int = Field(0, ge=0)
    seconds: float = Field(2.2, ge=0.1, le=600)
    bearings: int = Field(3, ge=1, le=100, description="bearings of each class")


class OrdersSpec(Settings):
    """Fault frequencies as multiples of shaft speed. `bsf` is the spin order, not twice it."""

    bpfi: PositiveFloat | None = None
    bpfo: PositiveFloat | None = None
    bsf: PositiveFloat | None = None
    ftf: PositiveFloat | None = None


class DataSpec(Settings):
    """One machine: a public data set, a user's manifest or the simulated rig.

    `machine` is empty unless the table sets it; `name` is what to display.

    >>> DataSpec(dataset="cwru").name
    'cwru'
    """

    dataset: str | None = Field(None, min_length=1)
    manifest: str | None = Field(None, min_length=1)
    simulated: RigSpec | None = None

    machine: str = ""
    sample_rate: PositiveFloat | None = None
    hop: PositiveInt | None = None

    select: tuple[Selection, ...] = ()
    condition: str | None = None
    conditions: dict[str, str] = Field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """Conditions by name, each from one value of `condition` up to, but without, another."""
    rpm: PositiveFloat | dict[str, PositiveFloat] | None = None
    """The shaft's speed: one for every recording, or one for each condition named."""
    label: str | Annotated[tuple[str, ...], Field(min_length=1)] = "fault_type"
    """The column that holds the class; or several, whose values are joined with spaces."""
    classes: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """Names for those values. Values with one name make one class."""
    bearing: str | None = None
    complete: bool = Field(False, description="require every bearing in every condition")
    files: tuple[str, ...] = ()
    orders: OrdersSpec = OrdersSpec()
    seen_in_design: bool = True
    """False for a part of a set that played no part in the design of any method."""

    @property
    def name(self) -> str:
        if self.manifest:
            return self.machine or split_options(self.manifest)[0].stem
        return self.machine or self.dataset or "rig"

    @property
    def label_columns(self) -> tuple[str, ...]:
        return (self.label,) if isinstance(self.label, str) else self.label

    def is_among(self, machines: Iterable[str]) -> bool:
        """Whether this is one of those by its name, or a part of one's data set.

        >>> DataSpec(dataset="hit_sm", machine="Rig 2").is_among(["HIT-SM"])
        True
        """
        own = [self.name, *([self.dataset] if self.dataset and self.seen_in_design else [])]
        return not set(map(letters_of, own)).isdisjoint(map(letters_of, machines))

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if sum(getattr(self, key) is not None for key in _SOURCES) != 1:
            raise ValueError("give exactly one of dataset, manifest and simulated")
        fields = type(self).model_fields
        idle = [
            key
            for key in _DATASET_KEYS
            if getattr(self, key) != fields[key].get_default(call_default_factory=True)
        ]
        if idle and not self.dataset:
            raise ValueError(f"only a dataset takes {', '.join(idle)}")
        if (self.conditions or self.complete) and not self.condition:
            raise ValueError("conditions and complete need condition, the column that holds them")
        if self.files and not self.select:
            raise ValueError("files only limits the download: choose the recordings with select")
        return self

    @model_validator(mode="after")
    def _check_ranges_and_speeds(self) -> Self:
        if (self.ranges or isinstance(self.rpm, dict)) and not self.condition:
            raise ValueError("ranges, and an rpm for each condition, need condition, their column")
        if self.ranges and self.conditions:
            raise ValueError("ranges names the conditions itself: leave out conditions")
        if empty := [name for name, (low, high) in self.ranges.items() if low >= high]:
            raise ValueError(f"the range {empty[0]} must go from a lower value to a higher one")
        for lower, upper in pairwise(sorted(self.ranges, key=self.ranges.__getitem__)):
            if self.ranges[lower][1] > self.ranges[upper][0]:
                raise ValueError(f"the ranges {lower} and {upper} overlap")
        return self

    @model_validator(mode="after")
    def _check_has_labels(self) -> Self:
        """Here, so that a suite is refused before the first of its sets is downloaded."""
        if self.dataset and "fault_type" in self.label_columns and has_no_labels(self.dataset):
            raise ValueError(
                f"{self.dataset} follows bearings until they fail, and its recordings have no "
                "fault labels to train or score with. `jaxfault data list` shows the sets that do"
            )
        return self
