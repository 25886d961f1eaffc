"""The picture behind a verdict: the envelope spectrum, with the fault harmonics marked."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import LABELS, FaultOrders, Recording
from jaxfault.diagnosis.verdicts import Verdict
from jaxfault.methods.envelope.fault_lines import HARMONICS, impact_orders
from jaxfault.methods.envelope.spectra import envelope_spectra
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.report.figures.signals import plot_evidence
from jaxfault.windows.views import Facts


def draw_evidence(verdict: Verdict, recording: Recording, path: Path) -> None:
    if lack := FaultLines().lacks(Facts.of(recording)):
        raise InputError(f"{verdict.path}: no evidence can be drawn: {lack}")
    title = f"{verdict.path}: {verdict.prediction} ({verdict.confidence:.0%})"
    plot_evidence(*evidence_spectrum(recording), fault_harmonics(recording.orders), title, path)


def evidence_spectrum(recording: Recording) -> tuple[Floats, Floats]:
    """Orders, and the envelope spectrum in decibels over its noise floor, in its clearest band."""
    assert recording.rpm
    view, facts = FaultLines(), Facts.of(recording)
    windows = sliding_window_view(recording.signal, view.length(facts))[:: view.step(facts)]
    samples_per_turn = recording.sample_rate * 60 / recording.rpm
    spectra = (envelope_spectra(window[None], samples_per_turn) for window in windows)
    first = next(spectra)
    total = sum((each.prominence for each in spectra), start=first.prominence)
    decibels = total[0, :, 1].max(axis=0) / len(windows) * 10 / np.log(10)
    return first.step * np.arange(len(decibels)), decibels


def fault_harmonics(orders: FaultOrders) -> dict[str, list[float]]:
    """The orders to mark for each fault type whose order is known."""
    pairs = zip(LABELS[1:], impact_orders(orders), strict=True)
    return {label: (order * HARMONICS).tolist() for label, order in pairs if order}
