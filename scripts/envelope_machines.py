"""Calibrates `envelope`, and scores it on each of six machines with that machine left out.

    python scripts/envelope_machines.py DATASETS MACHINES

DATASETS is a data folder with cwru, hit_sm and uestc. MACHINES holds adi/, mfpt/ and gearbox/, each
with a manifest.csv. All six are development data: the method was designed with them in view.
"""

import sys
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import fft, optimize, special

import jaxfault
from jaxfault.data.manifest import load_manifest
from jaxfault.data.public import load_public
from jaxfault.data.recording import LABELS, UNKNOWN, FaultOrders, Recording
from jaxfault.data.spec import DataSpec
from jaxfault.methods.envelope.findings import Findings, impact_orders
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.methods.envelope.weighing import Calibration, log_odds
from jaxfault.suites.catalog import built_in_machines
from jaxfault.windows.resampling import resample
from jaxfault.windows.tiling import window_starts
from jaxfault.windows.views import Facts

# UESTC's orders are read off its spectra. The gearbox is tried with those of a 6205, a 6203,
# MFPT's bearing and one of ten balls, and each of the four counts as a quarter of a recording.
UNSTATED_ORDERS = {
    "uestc": [(4.9, 3.1)],
    "gearbox": [(5.4152, 3.5848), (4.9469, 3.0531), (4.755, 3.245), (5.94, 4.06)],
}
LIGHT_OR_LINELESS = "_LIR_|_LOR_|DE_OR014"
HEALTHY_SHARE, MARGIN = 0.95, 2.5  # a threshold lies so many decibels above that share of healthy


def recordings(datasets: Path, machines: Path) -> Iterator[tuple[str, Recording]]:
    for name in ("cwru", "hit-sm", "uestc"):
        spec = DataSpec(**tomllib.loads(built_in_machines()[name].read_text()))
        for each in load_public(spec, datasets, print)[1]:
            yield name, resample(each, spec.sample_rate or each.sample_rate)
    for name in ("adi", "mfpt", "gearbox"):
        manifest = machines / name / "manifest.csv"
        yield from ((name, r) for r in load_manifest(manifest, sample_rate=None, channel=None))


def cases(datasets: Path, machines: Path) -> Iterator[dict[str, object]]:
    view = FaultLines()
    for machine, given in recordings(datasets, machines):
        tried = [FaultOrders(*races) for races in UNSTATED_ORDERS.get(machine, [])]
        for orders in tried or [given.orders]:
            recording = replace(given, orders=orders)
            starts, _ = window_starts(recording, view)
            yield {
                "machine": machine,
                "file": Path(given.name).name,
                "label": given.label,
                "weight": 1 / max(len(tried), 1),
                "recording": recording,
                "findings": view.features(recording.signal, starts, Facts.of(recording)),
                "textbook": textbook_heights(recording),
            }


def textbook_heights(recording: Recording) -> list[float]:
    """The control: each fault's first three harmonics, within 2%, in one envelope spectrum.

    The band is the upper three quarters of the spectrum, and heights are decibels over the median.
    """
    spectrum = fft.rfft(recording.signal)
    envelope = np.abs(fft.ifft(spectrum[len(spectrum) // 4 :], len(recording.signal)))
    power = np.abs(fft.rfft(envelope - envelope.mean())) ** 2
    orders = fft.rfftfreq(len(envelope), recording.rpm / 60 / recording.sample_rate)

    def height(order: float) -> float:
        line, around = np.abs(orders / order - 1) < 0.02, np.abs(orders - order) < 1
        return 10 * np.log10(power[line].max() / np.median(power[around]))

    return [np.mean([height(k * o) for k in (1, 2, 3)]) for o in impact_orders(recording.orders)]


def threshold(healthy: np.ndarray, weights: np.ndarray) -> float:
    return np.quantile(healthy, HEALTHY_SHARE, weights=weights, method="inverted_cdf") + MARGIN


def windows_of(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every window's findings, class and weight. A recording's windows share its weight."""
    counts = table.findings.map(len)
    labels, weights = table.label.map(LABELS.index), table.weight / counts
    return np.concatenate(list(table.findings)), *(
        np.repeat(list(x), counts) for x in (labels, weights)
    )


def thresholds(table: pd.DataFrame) -> list[float]:
    findings, _, weights = windows_of(table[table.label == "normal"])
    sound = Findings(*findings.T)
    combs = np.max([sound.inner, sound.outer, sound.ball], axis=0)
    return [threshold(each, weights) for each in (combs, sound.ball_signs, sound.roughness)]


def calibrate(table: pd.DataFrame) -> Calibration:
    """Thresholds from the healthy windows, and the confidence by maximum likelihood.

    For the confidence, each machine is judged by the others' thresholds, as a new one will be.
    """
    folds = [
        (thresholds(table[table.machine != machine]), *windows_of(own))
        for machine, own in table.groupby("machine")
    ]

    def surprise(logs: np.ndarray) -> float:
        total = 0.0
        for limits, findings, labels, weights in folds:
            odds = log_odds(findings, Calibration(*limits, *np.exp(logs)))
            total -= weights @ special.log_softmax(odds, axis=1)[np.arange(len(labels)), labels]
        return total

    best = optimize.minimize(surprise, np.log([1, 0.1]), method="Nelder-Mead")
    return Calibration(*np.round([*thresholds(table), *np.exp(best.x)], 3).tolist())


def held_out(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each machine's verdicts, as `predict` gives them with the other five's calibration."""
    model = jaxfault.fit("demo", "envelope")  # which learns only the names of the classes
    for machine, own in table.groupby("machine", sort=False):
        others = table[table.machine != machine]
        calibration = calibrate(others)
        print(f"Without {machine}: {calibration}")
        model.fitted.weights["calibration"] = np.array(calibration)
        verdicts = [jaxfault.diagnose(model, recording) for recording in own.recording]
        said = [(verdict.prediction, verdict.confidence) for verdict in verdicts]
        yield own.assign(rule="envelope", said=[s for s, _ in said], sure=[c for _, c in said])

        sound = others[others.label == "normal"]
        limit = threshold(sound.textbook.map(max), sound.weight)
        said = [LABELS[np.argmax([limit, *heights])] for heights in own.textbook]
        yield own.assign(rule="textbook", said=said, sure=0.0)


def figures(rows: pd.DataFrame) -> pd.Series:
    def count(hits: pd.Series, among: pd.Series) -> str:
        total = rows.weight[among].sum()
        return f"{rows.weight[hits & among].sum():g} of {total:g}" if total else ""

    healthy, ball = rows.label == "normal", rows.label == "rolling_element"
    light, right = rows.file.str.contains(LIGHT_OR_LINELESS), rows.said == rows.label
    unknown = rows.said == UNKNOWN
    return pd.Series(
        {
            "healthy: a fault": count(~right & ~unknown, healthy),
            "healthy: unknown": count(unknown, healthy),
            "races: named": count(right, ~healthy & ~ball & ~light),
            "races: normal": count(rows.said == "normal", ~healthy & ~ball & ~light),
            "light: named": count(right, light),
            "balls: named": count(right, ball),
            "0.9 sure: right": count(right, ~unknown & (rows.sure >= 0.9)),
        }
    )


def scores(table: pd.DataFrame) -> pd.DataFrame:
    verdicts = pd.concat(held_out(table), ignore_index=True)
    with_totals = pd.concat([verdicts, verdicts.assign(machine="all")], ignore_index=True)
    groups = with_totals.groupby(["rule", "machine"], sort=False)
    return groups.apply(figures, include_groups=False).sort_index(level=0, sort_remaining=False)


if __name__ == "__main__":
    every_case = pd.DataFrame(cases(*map(Path, sys.argv[1:3])))
    print(f"With all six: {calibrate(every_case)}")
    print("Recordings, on development data:", scores(every_case).to_string(), sep="\n")
