"""The top class stands if it is more probable than all the others together."""

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.engine.weights import Weights
from jaxfault.methods.rejectors.base import Rejector
from jaxfault.methods.rejectors.confidence import log_doubt


class Majority(Rejector):
    reason = "no class is more likely than not"

    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        novelty: Floats = log_doubt(logits) - np.log(0.5)
        return novelty
