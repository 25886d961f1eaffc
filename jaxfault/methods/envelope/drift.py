"""Following a speed that drifts within a window, which would smear the lines out of sight.

The envelope is read against the shaft's angle instead of time, along whichever smooth drift makes
its lines sharpest. That is order tracking, without a tachometer.
"""

import numpy as np
from scipy import fft

from jaxfault.common.arrays import Floats

_SAMPLES_PER_TURN = 24  # enough for the first harmonics, and quick
_LOWEST_ORDER = 0.8
_SIZES = 0.02 * np.sinh(np.arange(1, 14) / 4.2)  # from 0.5% to 22% over the window
_RAMPS = np.concatenate([[0], _SIZES, -_SIZES])
_REFINEMENTS = np.array([0, -3, -2, -1, 1, 2, 3]) * 0.004
_CHANCE = 20  # times the root of the number of bins: what the search can gain on noise


def drift_of(envelope: Floats, turns: float) -> Floats | None:
    """The places in an envelope, in samples, that lie at equal angles. None if it is steady."""
    length = fft.next_fast_len(round(_SAMPLES_PER_TURN * turns), real=True)
    spectrum = fft.rfft(envelope)[: length // 2]
    spectrum[: round(_LOWEST_ORDER * turns)] = 0
    noise = np.median(np.abs(spectrum)) / np.sqrt(np.log(2))
    # Oversampled, so that the nearest sample stands in for an interpolated one.
    slow = fft.irfft(spectrum / (noise or 1), 4 * length) * 4

    def sharpness(ramps: Floats, bends: Floats) -> Floats:
        places = _places(ramps[:, None], bends[:, None], length) * len(slow)
        power = np.abs(fft.rfft(slow.take(places.astype(np.intp), mode="clip"), 2 * length)) ** 2
        total: Floats = np.square(power).sum(axis=-1) / 2
        return total

    by_ramp = sharpness(_RAMPS, np.zeros(1))
    ramps = _RAMPS[by_ramp.argmax(), None]
    bends = 2 * _REFINEMENTS[sharpness(ramps, 2 * _REFINEMENTS).argmax(), None]
    ramps = ramps + _REFINEMENTS * max(0.5, 8 * abs(ramps[0]))
    refined = sharpness(ramps, bends)
    if refined.max() < 1.1 * by_ramp[0] + _CHANCE * np.sqrt(len(spectrum)):
        return None
    return _places(ramps[refined.argmax()], bends, len(envelope)) * len(envelope)


def resampled(signals: Floats, places: Floats) -> Floats:
    """The last axis at fractional places, by linear interpolation."""
    before = np.minimum(places.astype(np.intp), signals.shape[-1] - 2)
    left, right = signals.take(before, axis=-1), signals.take(before + 1, axis=-1)
    between: Floats = left + (right - left) * np.broadcast_to(places - before, left.shape)
    return between.astype(signals.dtype)


def _places(ramp: Floats, bend: Floats, count: int) -> Floats:
    """From 0 to 1. The speed rises by `ramp` over the window, and dips by `bend` in its middle."""
    angle = np.arange(count, dtype=np.float32) / count
    arch = angle * (1 - angle)
    places: Floats = angle + ramp.astype(np.float32) * (arch / 2)
    return places + bend.astype(np.float32) * (arch * (2 * angle - 1) * (2 / 3))
