"""The windows that the `envelope` method reads, and the spectrum that backs its verdict."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import prev_fast_len

from jaxfault.arrays import Floats
from jaxfault.data.recording import FaultOrders
from jaxfault.features.envelope import LOWEST_BAND, envelope_spectra
from jaxfault.features.fault_lines import CLASSES, HARMONICS, fault_features, impact_orders
from jaxfault.features.views import Facts, View

WINDOW_TURNS = 64
HOP_TURNS = 32
FEWEST_TURNS = 18
"""A recording of this many revolutions, but under `WINDOW_TURNS`, is one shorter window."""
FEWEST_SAMPLES_PER_TURN = 3 * LOWEST_BAND


@dataclass(frozen=True)
class FaultLines(View):
    """Windows of so many turns of the shaft, at the recording's own rate."""

    needs_one_rate = False

    def length(self, facts: Facts) -> int:
        return window_length(facts.samples, facts.sample_rate, _rpm(facts))

    def step(self, facts: Facts) -> int:
        return round(HOP_TURNS * facts.sample_rate * 60 / _rpm(facts))

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        return fault_features(windows, facts.sample_rate, _rpm(facts), facts.orders)

    def lacks(self, facts: Facts) -> str:
        needed = {"rpm": facts.rpm, "bpfi": facts.orders.bpfi, "bpfo": facts.orders.bpfo}
        if missing := [name for name, value in needed.items() if not value]:
            return (
                f"envelope needs the shaft speed and the fault orders, and lacks "
                f"{', '.join(missing)}. Add each as a column of the manifest, or as a flag."
            )
        per_turn = facts.sample_rate * 60 / _rpm(facts)
        if per_turn < FEWEST_SAMPLES_PER_TURN:
            return (
                f"its sample rate is too low for envelope, which needs {FEWEST_SAMPLES_PER_TURN} "
                f"samples a revolution and has {per_turn:.0f}. Record at a higher rate."
            )
        if facts.samples < FEWEST_TURNS * per_turn:
            return (
                f"it is too short for envelope, which needs {FEWEST_TURNS} revolutions and has "
                f"{facts.samples / per_turn:.1f}. Record for longer."
            )
        return ""


def _rpm(facts: Facts) -> float:
    assert facts.rpm, "`lacks` is asked first"
    return facts.rpm


def window_length(samples: int, sample_rate: float, rpm: float) -> int:
    """Samples in each window of a recording that has `samples` of them."""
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
