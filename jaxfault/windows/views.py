"""Views: how a method cuts a signal into windows, and what it sees of each."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from jaxfault.common.arrays import Floats, Ints
from jaxfault.data.recording import FaultOrders, Recording

# Windows are copied out of the signal a cacheful at a time, never all at once.
_BLOCK_SAMPLES = 2**16


@dataclass(frozen=True)
class Facts:
    """What a view may know of a recording. Its label and its name are not among them."""

    sample_rate: float
    rpm: float | None = None
    orders: FaultOrders = field(default_factory=FaultOrders)
    samples: int = 0
    """In the stretch that windows are cut from."""

    @classmethod
    def of(cls, recording: Recording) -> "Facts":
        return cls(recording.sample_rate, recording.rpm, recording.orders, len(recording.signal))


class View(ABC):
    """How a method cuts a signal into windows, and what it sees of each.

    Make a subclass a frozen dataclass: methods with equal views share one table of features.
    """

    needs_one_rate = True
    """Whether features from different sample rates mean different things."""
    needs_same_channels = True
    """Whether a model can only read as many channels as it was fitted to."""

    @abstractmethod
    def length(self, facts: Facts) -> int:
        """Samples in a window."""

    @abstractmethod
    def step(self, facts: Facts) -> int:
        """Samples from one window's start to the next."""

    @abstractmethod
    def transform(self, windows: Floats, facts: Facts) -> Floats:
        """(windows, samples) to (windows, ...) features."""

    def lacks(self, facts: Facts) -> str:
        """What a recording with these facts must supply first; empty if nothing."""
        return ""

    def features(self, signal: Floats, starts: Ints, facts: Facts) -> Floats:
        """The float32 features of the windows that begin at `starts`.

        A signal of (samples, channels) is transformed channel by channel, and its features get the
        channels as their last axis.
        """
        if signal.ndim > 1:
            return np.stack([self.features(each, starts, facts) for each in signal.T], axis=-1)
        windows = sliding_window_view(signal, self.length(facts))
        per_block = max(1, _BLOCK_SAMPLES // windows.shape[1])
        head = self.transform(windows[starts[:per_block]], facts)
        result = np.empty((len(starts), *head.shape[1:]), np.float32)
        result[:per_block] = head
        for first in range(per_block, len(starts), per_block):
            block = slice(first, first + per_block)
            result[block] = self.transform(windows[starts[block]], facts)
        return result


@dataclass(frozen=True)
class Waveform(View):
    """Windows of `window` samples as they are, one every `hop` samples; by default end to end."""

    window: int
    hop: int | None = None

    def length(self, facts: Facts) -> int:
        return self.window

    def step(self, facts: Facts) -> int:
        return self.hop or self.window

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        return windows


class Spectrum(Waveform):
    """FFT magnitudes of bins 1 to window / 2. Bin 0 is the sensor's offset, and is left out."""

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        spectra: Floats = magnitudes(rfft, windows)
        return spectra


def magnitudes(fft: Callable[..., Any], windows: Any) -> Any:
    """`Spectrum`'s features, by SciPy's real FFT or by JAX's."""
    return abs(fft(windows, axis=1))[:, 1:]


class Level(Waveform):
    """One number a window: the logarithm of its RMS about its mean."""

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        rms = windows.std(axis=1, keepdims=True, dtype=np.float64)
        level: Floats = np.log10(np.maximum(rms, np.finfo(np.float32).tiny))
        return level
