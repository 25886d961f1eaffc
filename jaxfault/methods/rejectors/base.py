"""What a rejector is."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from jaxfault.common.arrays import Bools, Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.parts import Part
from jaxfault.windows.features import Features


class Rejector(Part):
    reason: ClassVar[str] = "far from the training windows"
    """What a verdict says of the windows that it rejects."""
    holds_out: ClassVar[bool] = False
    """Whether the calibration windows are kept out of the method's training."""
    fits_scores: ClassVar[bool] = False
    """Whether `fit` reads the decision's scores, so that other decisions cannot share it."""
    fitted_as: ClassVar[str] = ""
    """The name of a rejector whose `fit` serves this one too, so that the two share a training."""

    def check(self, method: Method) -> None:
        """Raise `ValueError` if it cannot serve that method."""

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        """The weights that it needs, under names that start with "rejector/"."""
        return {}

    def measure(self, weights: Weights, embedding: Floats) -> Floats:
        """What `novelty` needs of the embedding. Variants that share a fit share this work."""
        return embedding

    def measure_windows(self, weights: Weights, embedding: Floats, features: Features) -> Floats:
        """`measure`, for a rejector that also reads what the method saw of each window."""
        return self.measure(weights, embedding)

    @abstractmethod
    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        """One number a window: 0 at the threshold, and above 0 where the window is rejected."""


def finite(rows: Floats) -> tuple[Floats, Bools]:
    """The rows with zeros for what a diverged fit made of them, and which rows those were."""
    broken = np.asarray(~np.isfinite(rows).all(axis=1))
    return (np.where(broken[:, None], 0, rows) if broken.any() else rows), broken
