"""The classical condition indicators of a window, in time and in frequency."""

import numpy as np
from scipy.fft import rfft
from scipy.special import entr

from jaxfault.common.arrays import Floats
from jaxfault.windows.views import Facts, Waveform

_BANDS = 8


class ClassicalFeatures(Waveform):
    """Ten indicators of the waveform, six of the power spectrum, and eight bands' shares of it."""

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        centred = windows - windows.mean(axis=1, keepdims=True, dtype=np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            features = np.column_stack([*_in_time(centred), *_in_frequency(centred)])
        return np.nan_to_num(features, nan=0.0)  # as the ratios of a constant window are


def _in_time(centred: Floats) -> list[Floats]:
    size, squares = np.abs(centred), centred * centred
    rms, mean, peak = np.sqrt(squares.mean(axis=1)), size.mean(axis=1), size.max(axis=1)
    skewness = (squares * centred).mean(axis=1) / rms**3
    kurtosis = (squares * squares).mean(axis=1) / rms**4
    crest, shape, impulse = peak / rms, rms / mean, peak / mean
    clearance = peak / np.sqrt(size).mean(axis=1) ** 2
    spread = np.ptp(centred, axis=1)
    return [rms, mean, peak, spread, skewness, kurtosis, crest, shape, impulse, clearance]


def _in_frequency(centred: Floats) -> list[Floats]:
    """Frequencies are shares of the sample rate."""
    power = np.abs(rfft(centred)[:, 1:]) ** 2
    shares = power / power.sum(axis=1, keepdims=True)
    frequencies = np.arange(1, power.shape[1] + 1) / centred.shape[1]
    centroid = shares @ frequencies
    offsets = frequencies - centroid[:, None]
    squares = shares * offsets * offsets
    width = np.sqrt(squares.sum(axis=1))
    skewness = (squares * offsets).sum(axis=1) / width**3
    kurtosis = (squares * offsets * offsets).sum(axis=1) / width**4
    strongest, entropy = frequencies[power.argmax(axis=1)], entr(shares).sum(axis=1)
    bands = [band.sum(axis=1) for band in np.array_split(shares, _BANDS, axis=1)]
    return [centroid, width, skewness, kurtosis, strongest, entropy, *bands]
