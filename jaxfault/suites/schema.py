"""What a suite file may say."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from jaxfault.common.settings import Settings
from jaxfault.data.spec import DataSpec
from jaxfault.methods.catalog import DEFAULT_METHOD
from jaxfault.protocols.bearings import Grouped, UnseenBearing
from jaxfault.protocols.conditions import ConditionTransfer, UnseenCondition, UnseenMachine
from jaxfault.protocols.named import NamedTransfer
from jaxfault.protocols.within import (
    LeakyOpenSet,
    MachineTransfer,
    OpenSet,
    SelfLearning,
    TimeSplit,
)

AnyProtocol = Annotated[
    ConditionTransfer
    | NamedTransfer
    | UnseenCondition
    | UnseenBearing
    | UnseenMachine
    | Grouped
    | TimeSplit
    | OpenSet
    | LeakyOpenSet
    | MachineTransfer
    | SelfLearning,
    Field(discriminator="kind"),
]
Percent = Annotated[float, Field(ge=0, le=100)]
MOST_SEEDS = 10_000


class Published(Settings):
    note: str
    """Whose figures they are, and how they were chosen."""
    percent: dict[str, dict[str, dict[str, Percent]]]
    """By metric, method and task; or by "source->target", for the mean of those tasks."""


class SuiteFile(Settings):
    title: str = ""
    methods: tuple[str, ...] = Field((DEFAULT_METHOD,), min_length=1)
    seeds: int = Field(3, ge=1, le=MOST_SEEDS)
    tune: bool = False
    """Choose among each method's variants on a validation split of the source."""
    include: tuple[str, ...] = ()
    """Other suites, run as parts of this one with its methods and seeds."""
    data: tuple[DataSpec, ...] = ()
    protocol: AnyProtocol | None = None
    """By default the transfer matrix between conditions or, with one condition, `grouped`."""
    settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """By method; those under "all" go to every method that has the key."""
    sweep: dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]] = Field(
        default_factory=dict
    )
    published: Published | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.include) == bool(self.data):
            raise ValueError("give either [[data]] tables or include")
        if self.include and (self.protocol or self.settings or self.sweep or self.published):
            raise ValueError("with include, the protocol, settings and figures are each part's own")
        names = [spec.name for spec in self.data]
        if len(set(names)) < len(names):
            raise ValueError("give each [[data]] table a machine name of its own")
        return self
