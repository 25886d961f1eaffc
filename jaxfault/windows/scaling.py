"""Min-max scaling, fitted on source windows alone and never clipped."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.windows.features import Features

Scaling = Literal["per-bin", "global"]


def fit_min_max(features: Features, scaling: Scaling) -> dict[str, Floats]:
    """The weights of `min_max`: for each bin, a low and a span that put it in [0, 1]."""
    low, high = features.extremes
    if scaling == "global":
        low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
    span = high - low
    # A constant bin's span is rounding error. It takes the widest bin's, which unlike
    # scikit-learn's 1 does not depend on the signal's unit.
    constant = span <= 10 * np.finfo(np.float32).eps * np.abs(high)
    span = np.where(constant, span.max() or 1, span).astype(np.float32)
    return {"scaling/low": low, "scaling/span": span}


def min_max(weights: Mapping[str, Floats], features: Features) -> Floats:
    scaled = np.asarray(features) - weights["scaling/low"]
    scaled /= weights["scaling/span"]
    return scaled
