"""What a rejector is."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from jaxfault.common.arrays import Bools, Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.parts import Part


class Rejector(Part):
    reason: ClassVar[str] = "far from the training windows"
    """What a verdict says of the windows that it rejects."""
    holds_out: ClassVar[bool] = False
    """Whether the calibration windows are kept out of the method's training."""
    fits_scores: ClassVar[bool] = False
    """Whether `fit` reads the decision's scores, so that other decisions cannot share it."""

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        """The weights that it needs, under names that start with "rejector/"."""
        return {}

    def measure(self, weights: Weights, embedding: Floats) -> Floats:
        """What `novelty` needs of the embedding. Variants that share a fit share this work."""
        return embedding

    @abstractmethod
    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        """One number a window: 0 at the threshold, and above 0 where the window is rejected."""


def finite(rows: Floats) -> tuple[Floats, Bools]:
    """The rows with zeros for what a diverged fit made of them, and which rows those were."""
    broken = np.asarray(~np.isfinite(rows).all(axis=1))
    return (np.where(broken[:, None], 0, rows) if broken.any() else rows), broken
