"""The first paper's method, its rivals and the controls, each as a choice of parts."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.learner import Schedule
from jaxfault.methods.base import Method
from jaxfault.methods.networks import Preset
from jaxfault.windows.features import Features
from jaxfault.windows.scaling import Scaling, fit_min_max, min_max
from jaxfault.windows.views import Level, View


class MlcaeKnn(Preset):
    """Kancharla et al. 2022."""

    name = "mlcae-knn"
    developed_on: ClassVar[tuple[str, ...]] = ("CWRU", "Paderborn")

    network: str = "mlcae"
    objective: str = "reconstruction"
    decision: str = "knn"
    epochs: PositiveInt = 50
    patience: PositiveInt | None = 10


class Cnn(Preset):
    name, version = "cnn", 2


class CnnMmd(Preset):
    name, version = "cnn-mmd", 2
    objective: str = "mmd"


class Cmd(Preset):
    name, version = "cmd", 2
    objective: str = "cmd"


class Mddan(Preset):
    name, version = "mddan", 2
    network: str = "resnet"
    objective: str = "mmd"


class Mdian(Preset):
    name, version = "mdian", 2
    network: str = "resnet"
    objective: str = "conditional-mmd"


class RandomKnn(MlcaeKnn):
    """The encoder as it is before its first step."""

    name = "random-knn"
    developed_on = ()

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        return replace(super().schedule(shape), epochs=0)

    def selection_rule(self) -> str:
        return "nothing is trained or selected"


class SpectrumKnn(Method):
    """No encoder at all: the embedding is the scaled spectrum."""

    name = "spectrum-knn"
    seeded = False

    decision: str = "knn"
    scaling: Scaling = "per-bin"

    def fit(self, training: TrainingSet) -> Fitted:
        return training.fitted(fit_min_max(training.features, self.scaling))

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return min_max(fitted.weights, features).reshape(len(features), -1)


class Svm(SpectrumKnn):
    name = "svm"
    cpu_only = True
    decision: str = "svm"


class LevelOnly(Method):
    """Nothing but RMS. Where this does well, loudness gives the label away."""

    name, version = "level-only", 2
    seeded = False

    decision: str = "knn"

    def view(self) -> View:
        return Level(self.window, self.hop or self.window)

    def fit(self, training: TrainingSet) -> Fitted:
        return training.fitted({})

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return np.asarray(features).reshape(len(features), -1)
