"""What a method is: a view of a window, a way to fit, an embedding, a decision and a rejector."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, PositiveInt, model_validator

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.methods.mistakes import checked_rows
from jaxfault.methods.parts import Composed
from jaxfault.windows.features import Features
from jaxfault.windows.views import Spectrum, View


class Scores(NamedTuple):
    """What a decision says of some windows."""

    logits: Floats
    """(windows, classes), with a softmax that is the method's confidence."""
    metrics: Mapping[str, float] = {}
    """Anything else worth a row in scores.csv."""
    reasons: Any = ""
    """For each window, why the method itself calls it unknown, in a few words; or ""."""


class Method(Composed):
    """A method and its settings. Each field can be set or swept from a suite.

    A subclass has a `name`, and defines `fit` and `embed`. It also defines `classify`, unless it
    chooses a ready-made `decision`.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raised when the same settings give other results, so that saved fits are not reused."""
    adapts: ClassVar[bool] = False
    """Whether its own code reads the target's windows, which it then gets without their labels."""
    seeded: ClassVar[bool] = True
    """False if every seed gives the same fit, which is then computed once."""
    cpu_only: ClassVar[bool] = False
    """True if a GPU is of no use to it, so that a run gives its fits to the idle cores."""
    developed_on: ClassVar[tuple[str, ...]] = ()
    """The machines that were in view while it was designed; tables mark its figures on them."""
    bibtex: ClassVar[str] = ""
    """BibTeX entries to cite for a method of your own, which `jaxfault report` passes on."""

    window: int = Field(1024, ge=16, le=2**16)
    hop: PositiveInt | None = None
    """Samples between windows. By default windows do not overlap."""
    decision: str = "own"
    rejector: str = "distance"
    false_unknown_rate: float = Field(0.005, gt=0, lt=1)

    def view(self) -> View:
        """How signals are cut into windows, and what the method sees of each."""
        return Spectrum(self.window, self.hop or self.window)

    @abstractmethod
    def fit(self, training: TrainingSet) -> Fitted:
        """Learn from `training`, and return `training.fitted(weights)` with all that was learnt."""

    @abstractmethod
    def embed(self, fitted: Fitted, features: Features) -> Floats:
        """The windows in the space in which it decides: (windows, width)."""

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        """Each class's score for each row of `embedding`, where `decision` is "own"."""
        raise NotImplementedError

    # Few methods need to change what follows.

    def check(self, classes: Sequence[str]) -> None:
        """Raise `InputError`, before any training starts, if these classes cannot be learnt."""

    def check_domains(self, counts: Domains) -> None:
        """Likewise, if it cannot learn from so many conditions, machines and bearings."""

    def selection_rule(self) -> str:
        """For captions: what decides the model that is scored."""
        return "nothing is selected"

    def pretraining(self) -> "Method | None":
        """The method whose fit on other data this one starts from, as `pretrained`."""
        return None

    def starting_from(self, earlier: "Method", way: str) -> Self | None:
        """This method, set to go on from a fit of `earlier` in that `way`; None if it cannot."""
        return None

    def trained_network(self, fitted: Fitted) -> Any:
        """The Flax module with this fit's weights, in evaluation mode."""
        raise InputError(f"{self.name} trains no Flax network. Choose a method that does.")

    def embed_as_trained(self, fitted: Fitted, training: TrainingSet) -> Floats:
        """The training windows' embedding, with the augmentation that training adds, if any."""
        return self.embed(fitted, training.features)

    @classmethod
    def fit_many(cls, fits: Sequence[tuple[Self, TrainingSet]]) -> list[Fitted]:
        """Fits of one shape, alike but for their traced settings. Networks train together."""
        return [method.fit(training) for method, training in fits]

    def embedded(self, fitted: Fitted, features: Features) -> Floats:
        """What `embed` gives, once it is known to have a row for each window."""
        return checked_rows(type(self), "embed", self.embed(fitted, features), len(features))

    @classmethod
    def migrated(
        cls, version: int, settings: dict[str, Any], fitted: Fitted
    ) -> tuple[dict[str, Any], Fitted]:
        """The settings and the fit of a model that `version` saved, as this version needs them."""
        return settings, fitted

    def sees_target(self) -> bool:
        return self.adapts

    def needs_validation(self) -> bool:
        """Whether fitting reads the training set's `validation`."""
        return False

    def traced_settings(self) -> dict[str, float]:
        """Those that compiled code takes as inputs, so that a sweep over them shares it."""
        return {}

    def as_fitted(self) -> Self:
        """With the settings that play no part in fitting at their defaults: its fit's identity."""
        rejector = self.part("rejector")
        method = self.changed(rejector=rejector.fitted_as or self.rejector)
        if rejector.fits_scores:
            return method
        parts = self.part_classes(dict(self))
        spare = {key: part.model_fields[key] for part in parts for key in part.after_fitting}
        spare["false_unknown_rate"] = Method.model_fields["false_unknown_rate"]
        return method.changed(**{key: field.default for key, field in spare.items()})

    def as_compiled(self) -> Self:
        """Its fit's identity, with the traced settings blank: fits that share it can be stacked."""
        return self.as_fitted().changed(**dict.fromkeys(self.traced_settings()))

    @model_validator(mode="after")
    def _suits_its_rejector(self) -> Self:
        self.part("rejector").check(self)
        return self
