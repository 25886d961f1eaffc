"""Telling a recording of nothing, or of noise alone, from a recording of a machine."""

import numpy as np
from scipy.fft import rfft
from scipy.special import polygamma

from jaxfault.common.arrays import Floats

_SEGMENT = 2048
_LONG_SEGMENT = 2**15
_MOST_SAMPLES = 2**18
_FEWEST_SEGMENTS = 4
_SIGMAS = 6


def is_featureless(signal: Floats) -> bool:
    """Whether neither its spectrum nor its envelope's has a line or a resonance.

    That holds for silence, for a constant, and for white, pink or brown noise of any loudness.
    Of several channels, it must hold for each.
    """
    # Long segments show the tones of a slow shaft, which lie below the short ones' first bins.
    lengths = {min(most, len(signal) // _FEWEST_SEGMENTS) for most in (_SEGMENT, _LONG_SEGMENT)}
    channels = np.atleast_2d(signal.T)
    return all(_is_noise(channel, length) for length in sorted(lengths) for channel in channels)


def _is_noise(signal: Floats, length: int) -> bool:
    if length < 32:
        return bool(signal.min() == signal.max())
    segments = signal[: len(signal) // length * length].reshape(-1, length)
    spread = segments[:: -(-len(segments) // (_MOST_SAMPLES // length))].astype(np.float64)
    spread = spread[np.ptp(spread, axis=1) > 0]
    # Differencing flattens coloured noise, whose slow swings would pass for an envelope.
    return not len(spread) or (_is_smooth(spread) and _is_smooth(np.abs(np.diff(spread))))


def _is_smooth(segments: Floats) -> bool:
    """Whether the mean power spectrum departs from a gentle curve by no more than chance."""
    count, length = segments.shape
    centred = segments - segments.mean(axis=1, keepdims=True)
    power = (np.abs(rfft(centred * np.hanning(length))) ** 2).mean(axis=0)
    # The ends hold the offset's leakage and the recorder's anti-alias filter.
    bins = np.arange(3, int(0.4 * length))
    level = np.log(power[bins] + np.finfo(np.float64).tiny)
    octaves, angle = np.log2(bins), 2 * np.pi * bins / length
    curves = np.column_stack([octaves**0, octaves, octaves**2, np.cos(angle), np.cos(2 * angle)])
    residual = level - curves @ np.linalg.lstsq(curves, level)[0]
    # The logarithm of a mean of `count` noise powers has this variance.
    departure = residual / np.sqrt(polygamma(1, count))
    ripple = departure.var() < 1 + _SIGMAS * np.sqrt(6 / len(bins))
    return bool(ripple and departure.max() < _SIGMAS)
