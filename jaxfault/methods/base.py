"""What a method is: a view of a window, a way to fit, an embedding and a decision."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, PositiveInt

from jaxfault.common.arrays import Bools, Floats, Ints
from jaxfault.common.settings import Settings
from jaxfault.windows.features import Features
from jaxfault.windows.views import Spectrum, View

Rejector = Literal["distance", "conformal", "confidence", "majority"]


@dataclass(eq=False)
class Fitted:
    """What fitting leaves: arrays by name, and the story of the training."""

    weights: dict[str, Any]
    classes: tuple[str, ...]
    shape: tuple[int, ...]
    """Of one window's features."""
    losses: list[float] = field(default_factory=list)
    train_windows: int = 0
    notes: dict[str, float] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    """What went wrong, such as "collapsed". A flagged fit stays in the statistics."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that one fit may see. Test labels are never in it."""

    features: Features
    labels: Ints
    """Indices into `classes`."""
    classes: tuple[str, ...]
    seed: int
    calibration: Bools
    """The last stretch of each recording, for setting a threshold."""
    reference: Bools
    """The windows that share no sample with that stretch."""
    target: Features | None = None
    """The target's windows without labels, for a method that adapts and for no other."""
    pretrained: Fitted | None = None
    overlap: float = 1
    """How many calibration windows hold one window's worth of samples between them."""

    def fitted(self, weights: dict[str, Any]) -> Fitted:
        return Fitted(weights, self.classes, self.features.shape[1:])


class Scores(NamedTuple):
    logits: Floats
    """(windows, classes), with a softmax that is the method's confidence."""
    metrics: Mapping[str, float] = {}
    """Anything else worth a row in scores.csv."""
    foreign: Bools | bool = False
    """Windows that the method itself knows to be of none of the classes."""


class Method(Settings):
    """A method and its settings. Each field can be set or swept from a suite."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raised when the same settings give other results, so that saved fits are not reused."""
    adapts: ClassVar[bool] = False
    """Whether it sees the target's windows, without their labels."""
    seeded: ClassVar[bool] = True
    """False if every seed gives the same fit, which is then computed once."""
    developed_on: ClassVar[tuple[str, ...]] = ()
    """The machines that were in view while it was designed; tables mark its figures on them."""
    revolutions: ClassVar[float | None] = 2
    """On a user's own recordings, the default window spans about this many turns of the shaft."""
    decision_settings: ClassVar[tuple[str, ...]] = ("false_unknown_rate",)
    """Settings that play no part in fitting: variants that differ only in these share a fit."""

    window: int = Field(1024, ge=16, le=2**16)
    hop: PositiveInt | None = None
    """Samples between windows. By default windows do not overlap."""
    rejector: Rejector = "distance"
    false_unknown_rate: float = Field(0.005, gt=0, lt=1)

    def view(self) -> View:
        return Spectrum(self.window, self.hop or self.window)

    def check(self, classes: Sequence[str]) -> None:
        """Raise `InputError`, before any training starts, if these classes cannot be learnt."""

    def pretraining(self) -> "Method | None":
        """The method whose fit on other data this one starts from, as `pretrained`."""
        return None

    def selection_rule(self) -> str:
        """For captions: what decides the model that is scored."""
        return "nothing is selected"

    @abstractmethod
    def fit(self, training: TrainingSet) -> Fitted: ...

    def fit_many(self, trainings: Sequence[TrainingSet]) -> list[Fitted]:
        """Several fits of one shape. A network takes them together."""
        return [self.fit(training) for training in trainings]

    @abstractmethod
    def embed(self, fitted: Fitted, features: Features) -> Floats:
        """(windows, width): the space in which it decides."""

    def embed_as_trained(self, fitted: Fitted, training: TrainingSet) -> Floats:
        """The training windows' embedding, with the noise that training adds, if any."""
        return self.embed(fitted, training.features)

    def novelty_space(self, embedding: Floats) -> Floats:
        """Where a distance rejector measures its distances."""
        return embedding

    @abstractmethod
    def classify(self, fitted: Fitted, embedding: Floats) -> Scores: ...

    def as_fitted(self) -> Self:
        """This method with its decision settings at their defaults: the identity of its fit."""
        if self.rejector == "confidence":  # its thresholds are fitted to the decisions
            return self
        return self.with_defaults(*self.decision_settings)

    def with_defaults(self, *settings: str) -> Self:
        fields = type(self).model_fields
        return self.model_copy(update={key: fields[key].default for key in settings})
