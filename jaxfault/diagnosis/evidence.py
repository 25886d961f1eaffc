"""The picture behind a verdict: the speed that was found, and the lines that decided."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import LABELS, Recording
from jaxfault.diagnosis.verdicts import Verdict
from jaxfault.methods.envelope.combs import HARMONICS
from jaxfault.methods.envelope.findings import Examination, impact_orders
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.methods.envelope.weighing import Calibration, deciding_finding
from jaxfault.report.figures.signals import plot_evidence
from jaxfault.windows.views import Facts


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one window shows, with orders in multiples of the speed that was found."""

    rpm: float
    orders: Floats
    decibels: Floats
    lines: Floats
    """The orders of the lines that decided."""
    caption: str


def draw_evidence(verdict: Verdict, recording: Recording, path: Path) -> None:
    if lack := FaultLines().lacks(Facts.of(recording)):
        raise InputError(f"{verdict.path}: no evidence can be drawn: {lack}")
    shown = evidence_at(recording, _telling_moment(verdict))
    pairs = zip(LABELS[1:], impact_orders(recording.orders), strict=True)
    marks = {label: (order * HARMONICS).tolist() for label, order in pairs if order}
    title = f"{verdict.path}: {verdict.prediction} ({verdict.confidence:.0%})"
    plot_evidence(shown.orders, shown.decibels, marks, shown.lines, title, shown.caption, path)


def evidence_at(recording: Recording, seconds: float) -> Evidence:
    """The evidence in the window that begins at that time, in the channel that shows most."""
    assert recording.rpm
    view, facts = FaultLines(), Facts.of(recording)
    start = min(round(seconds * facts.sample_rate), facts.samples - view.length(facts))
    window = recording.signal[start : start + view.length(facts)]
    channels = [view.examine(channel, facts) for channel in np.atleast_2d(window.T)]
    name = deciding_finding(np.max([each.findings for each in channels], axis=0), Calibration())
    seen = max(channels, key=lambda each: getattr(each.findings, name))

    if name in seen.combs:
        speed, decibels, lines, words = _comb(seen, name)
    else:
        speed, decibels, lines, words = _floor(seen, name, recording)
    rpm = speed * recording.rpm
    caption = (
        f"From {start / facts.sample_rate:.1f} s, at {rpm:,.0f} rpm (stated: "
        f"{recording.rpm:,.0f}). {words}"
    )
    return Evidence(rpm, seen.spectra.orders / speed, decibels, lines, caption)


def _telling_moment(verdict: Verdict) -> float:
    """When the surest window with this verdict begins; for "normal", the closest call."""
    windows = verdict.windows
    sureness = -windows.confidences if verdict.prediction == "normal" else windows.confidences
    agrees = np.array(windows.predictions) == verdict.prediction
    return float(windows.seconds[np.where(agrees, sureness, -np.inf).argmax()])


def _comb(seen: Examination, name: str) -> tuple[float, Floats, Floats, str]:
    comb = seen.combs[name]
    spectrum = seen.spectra.envelope.reshape(-1, len(seen.spectra.orders))[comb.spectrum]
    if not comb.height:
        return seen.speed, spectrum, np.zeros(0), "No comb lies at a fault order."
    order, needed = comb.order / comb.speed, Calibration().comb
    words = (
        f"The comb at order {order:.2f} scores {comb.height:.1f} dB; a fault needs {needed:.1f}."
    )
    return comb.speed, spectrum, order * HARMONICS, words


def _floor(seen: Examination, name: str, recording: Recording) -> tuple[float, Floats, Floats, str]:
    """For what is decided by no comb: the spectrum over that of plain noise."""
    decibels, defect = np.maximum(seen.spectra.excess, 0), impact_orders(recording.orders)[-1]
    lines: list[float] = []
    if name == "turning":
        words = "No line shows the shaft turning, so that speed is a guess."
    elif name == "ball_signs" and defect and (cage := recording.orders.completed().ftf):
        words = "Bursts of impacts raise the floor, with humps or lines of a ball and its cage."
        lines = [*(cage * HARMONICS), defect, 2 * defect]
    else:
        words = f"Irregular impacts raise the floor by {seen.findings.roughness:.1f} dB."
    return seen.speed, decibels, np.array(lines), words
