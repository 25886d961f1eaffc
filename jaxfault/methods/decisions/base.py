"""The decision that a method makes by itself, such as a network's head."""

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method, Scores
from jaxfault.methods.parts import Part


class Decision(Part):
    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        """The weights that `classify` needs, beyond those of the method's own fit."""
        return {}

    def classify(self, method: Method, fitted: Fitted, embedding: Floats) -> Scores:
        return method.classify(fitted, embedding)
