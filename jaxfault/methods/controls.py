"""Controls: what the same decision reaches with less than a trained encoder."""

from dataclasses import replace

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.engine.learner import Schedule
from jaxfault.methods.base import Fitted, TrainingSet
from jaxfault.methods.mlcae_knn import MlcaeKnn
from jaxfault.methods.voting import VotingMethod
from jaxfault.windows.features import Features
from jaxfault.windows.scaling import Scaling, fit_min_max, min_max
from jaxfault.windows.views import Level, View


class RandomKnn(MlcaeKnn):
    """The encoder as it is before its first step."""

    name = "random-knn"
    developed_on = ()

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        return replace(super().schedule(shape), epochs=0)

    def selection_rule(self) -> str:
        return "nothing is trained or selected"


class SpectrumKnn(VotingMethod):
    """No encoder at all."""

    name = "spectrum-knn"
    seeded = False

    scaling: Scaling = "per-bin"

    def fit(self, training: TrainingSet) -> Fitted:
        fitted = training.fitted(fit_min_max(training.features, self.scaling))
        self.remember(fitted, training)
        return fitted

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return min_max(fitted.weights, features)


class LevelOnly(VotingMethod):
    """Nothing but RMS. Where this does well, loudness gives the label away."""

    name = "level-only"
    version = 2
    seeded = False

    def view(self) -> View:
        return Level(self.window, self.hop or self.window)

    def fit(self, training: TrainingSet) -> Fitted:
        fitted = training.fitted({})
        self.remember(fitted, training)
        return fitted

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return np.asarray(features)
