"""Unknown means far from the training windows, in the embedding and in the spectrum's shape."""

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.rejectors.base import finite
from jaxfault.methods.rejectors.distance import Conformal, knn_distance
from jaxfault.windows.features import Features
from jaxfault.windows.tiling import evenly
from jaxfault.windows.views import Spectrum

_BANDS = 64
_MOST_WINDOWS = 4096
_BLOCK = 64  # windows whose squares fit a core's cache
_FLOOR = 1e-12  # of the strongest band's power: below it there is only rounding
_TINY = float(np.finfo(np.float64).tiny)


class ConformalBands(Conformal):
    """A network keeps what tells its classes apart, which may not be where a new fault differs.

    So the distance in the embedding is multiplied by that between band levels, which no training
    has shaped. A product needs no weights, since the threshold takes up both scales.
    """

    def check(self, method: Method) -> None:
        if not isinstance(method.view(), Spectrum):
            raise ValueError("conformal-bands reads spectra, so set rejector to conformal")

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        references, calibration = (
            training.features[chosen][evenly(chosen.sum(), _MOST_WINDOWS)]
            for chosen in (training.reference, training.calibration)
        )
        weights = {
            "rejector/references": self._placed(finite(method.embedded(fitted, references))[0]),
            "rejector/bands": band_levels(references),
            "rejector/overlap": np.array([training.overlap]),
        }
        embedding, _ = finite(method.embedded(fitted, calibration))
        scores = self.measure_windows(weights, embedding, calibration)
        return weights | {"rejector/calibration": scores}

    def measure_windows(self, weights: Weights, embedding: Floats, features: Features) -> Floats:
        in_bands = knn_distance(weights["rejector/bands"], band_levels(features))
        return self.measure(weights, embedding) * in_bands


def band_levels(spectra: Features) -> Floats:
    """The log power in equal bands of each channel, less its mean, so that gain plays no part."""
    count, bins = spectra.shape[:2]
    starts = np.unique(np.arange(_BANDS) * bins // _BANDS)
    squares = (np.square(np.asarray(block, np.float64)) for block in spectra.blocks(_BLOCK))
    power = np.concatenate([np.add.reduceat(block, starts, axis=1) for block in squares])[:count]
    power = finite(power.reshape(count, -1))[0].reshape(power.shape)
    levels = np.log(power + _FLOOR * power.max(axis=1, keepdims=True) + _TINY)
    centred: Floats = levels - levels.mean(axis=1, keepdims=True)
    return centred.reshape(count, -1).astype(np.float32)
