"""Changing a recording's sample rate, through an anti-alias filter."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from jaxfault.data.recording import Recording

# Bounds the filter's length; the rate that results is within 0.05% of the one asked for.
_LARGEST_FACTOR = 1000


def resample(recording: Recording, sample_rate: float) -> Recording:
    """The recording at `sample_rate`; the recording itself if that is its rate."""
    if recording.sample_rate == sample_rate:
        return recording
    from scipy.signal import resample_poly  # half a second to import

    ratio = Fraction(sample_rate / recording.sample_rate)
    shrink = min(ratio, 1 / ratio)
    shrink = shrink.limit_denominator(max(_LARGEST_FACTOR, int(2 / shrink)))
    up, down = (shrink if ratio < 1 else 1 / shrink).as_integer_ratio()
    # Zeros beyond the ends would turn a sensor's offset into a step.
    signal = resample_poly(recording.signal, up, down, padtype="edge")
    return replace(
        recording,
        signal=signal.astype(np.float32, copy=False),
        sample_rate=sample_rate,
        resampled_from=recording.resampled_from or recording.sample_rate,
    )
