"""The picture behind a verdict: the envelope spectrum, with the fault harmonics marked."""

from pathlib import Path

from jaxfault.data.recording import Recording
from jaxfault.diagnosis.verdicts import Verdict
from jaxfault.errors import InputError
from jaxfault.features.evidence import FaultLines, evidence_spectrum, fault_harmonics
from jaxfault.features.views import Facts
from jaxfault.report.signal_plots import plot_evidence


def draw_evidence(verdict: Verdict, recording: Recording, path: Path) -> None:
    if lack := FaultLines().lacks(Facts.of(recording)):
        raise InputError(f"{verdict.path}: no evidence can be drawn: {lack}")
    orders, decibels = evidence_spectrum(
        recording.signal, recording.sample_rate, recording.rpm or 0
    )
    marks = {label: each.tolist() for label, each in fault_harmonics(recording.orders).items()}
    title = f"{verdict.path}: {verdict.prediction} ({verdict.confidence:.0%})"
    plot_evidence(orders, decibels, marks, title, path)
