"""Following a speed that drifts within a window, which would smear the lines out of sight.

The envelope is read against the shaft's angle instead of time, along whichever smooth drift makes
its lines sharpest. That is order tracking, without a tachometer.
"""

import math

import numpy as np
from scipy import fft

from jaxfault.common.arrays import Floats

_SAMPLES_PER_TURN = 24  # enough for the first harmonics, and quick
_LOWEST_ORDER = 0.8
_SIZES = 0.02 * np.sinh(np.arange(1, 14) / 4.2)  # from 0.5% to 22% over the window
_RAMPS, _DIPS = np.outer(_SIZES, [1, 0]), np.outer(_SIZES[1:7:2], [0, 1])
_TRIALS = np.vstack([[0, 0], _RAMPS, -_RAMPS, _DIPS, -_DIPS])
_SHARP = 0.15  # a steady line's correlation with itself two bins away is 0.11 at most
_SOMETHING = 1.1  # times the power of noise, below which there are no lines to sharpen
_CHANCE = 20  # times the root of the number of bins: what the search can gain on noise


def drift_of(envelope: Floats, turns: float) -> Floats | None:
    """The places in an envelope, in samples, that lie at equal angles. None if it is steady."""
    length = fft.next_fast_len(round(_SAMPLES_PER_TURN * turns), real=True)
    spectrum = fft.rfft(envelope)[: length // 2]
    spectrum[: round(_LOWEST_ORDER * turns)] = 0
    power = np.abs(spectrum) ** 2
    noise = float(np.partition(power, len(power) // 2)[len(power) // 2]) / math.log(2)
    if power.mean() <= _SOMETHING * noise or power[2:] @ power[:-2] < _SHARP * (power @ power):
        return None
    # Oversampled, so that the nearest sample stands in for an interpolated one.
    slow = fft.irfft(spectrum / math.sqrt(noise), 4 * length) * 4

    def sharpness(drifts: Floats) -> Floats:
        places = _places(drifts, length) * len(slow)
        power = np.abs(fft.rfft(slow.take(places.astype(np.intp), mode="clip"), 2 * length)) ** 2
        total: Floats = np.square(power).sum(axis=-1) / 2
        return total

    coarse = sharpness(_TRIALS)
    best, sharpest = _TRIALS[coarse.argmax()], coarse.max()
    if sharpest == coarse[0]:
        return None
    for direction in ([max(0.002, abs(best[0]) / 30), 0], [0, 0.006]):
        trials = best + np.outer(range(-3, 4), direction)
        finer = sharpness(trials)
        best, sharpest = trials[finer.argmax()], finer.max()
    if sharpest < 1.1 * coarse[0] + _CHANCE * np.sqrt(len(spectrum)):
        return None
    return _places(best, len(envelope)) * len(envelope)


def resampled(signals: Floats, places: Floats) -> Floats:
    """The last axis at fractional places, by linear interpolation."""
    before = np.minimum(places.astype(np.intp), signals.shape[-1] - 2)
    left, right = signals.take(before, axis=-1), signals.take(before + 1, axis=-1)
    between: Floats = left + (right - left) * np.broadcast_to(places - before, left.shape)
    return between.astype(signals.dtype)


def _places(drifts: Floats, count: int) -> Floats:
    """Times from 0 to 1. A drift is how far the speed rises, and how far it dips midway."""
    angle = np.arange(count, dtype=np.float32) / count
    arch = angle * (1 - angle)
    shapes = np.stack([arch / 2, arch * (2 * angle - 1) * (2 / 3)])
    places: Floats = angle + drifts.astype(np.float32) @ shapes
    return places
