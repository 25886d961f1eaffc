"""The windows that the `envelope` method reads, and the spectrum that backs its verdict."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxfault.arrays import Floats
from jaxfault.data.recording import FaultOrders
from jaxfault.features.envelope import LOWEST_BAND, envelope_spectra
from jaxfault.features.fault_lines import CLASSES, HARMONICS, impact_orders

WINDOW_TURNS = 64
HOP_TURNS = 32
FEWEST_TURNS = 18
"""A recording of this many revolutions, but under `WINDOW_TURNS`, is one shorter window."""
FEWEST_SAMPLES_PER_TURN = 3 * LOWEST_BAND


def window_length(samples: int, sample_rate: float, rpm: float) -> int:
    """Samples in each window of a recording that has `samples` of them."""
    from scipy.fft import prev_fast_len

    return int(prev_fast_len(min(samples, round(WINDOW_TURNS * sample_rate * 60 / rpm)), real=True))


def evidence_spectrum(signal: Floats, sample_rate: float, rpm: float) -> tuple[Floats, Floats]:
    """Orders, and the envelope spectrum in decibels over its noise floor, in its clearest band."""
    samples_per_turn = sample_rate * 60 / rpm
    windows = sliding_window_view(signal, window_length(len(signal), sample_rate, rpm))
    windows = windows[:: round(HOP_TURNS * samples_per_turn)]
    spectra = (envelope_spectra(window[None], samples_per_turn) for window in windows)
    first = next(spectra)
    total = sum((each.prominence for each in spectra), start=first.prominence)
    decibels = total[0, :, 1].max(axis=0) / len(windows) * 10 / np.log(10)
    return first.step * np.arange(len(decibels)), decibels


def fault_harmonics(orders: FaultOrders) -> dict[str, Floats]:
    """The orders to mark for each fault type whose order is known."""
    pairs = zip(CLASSES[1:], impact_orders(orders), strict=True)
    return {label: order * HARMONICS for label, order in pairs if order}
