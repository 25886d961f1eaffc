"""The figures for `baseline` in docs/methods.md: fit to some healthy recordings, judge the rest.

Usage: python scripts/healthy_machines.py DATA, a folder that holds datasets/ and machines/
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from jaxfault import Observer, diagnose
from jaxfault.data.recording import Provenance
from jaxfault.diagnosis.training import train_model
from jaxfault.methods.baseline import Baseline
from jaxfault.protocols.folds import grouped_by
from jaxfault.running.planning.corpus import Corpus, Sources, load_corpus
from jaxfault.suites.loading import load_suite

SPLITS = 20
TRAINED_SHARE = 0.7


def machines(data):
    """Each one's name, healthy recordings and heavy faults."""

    def load(source):
        return load_corpus(load_suite(source), Sources(data / "datasets"), print).recordings

    adi = load(data / "machines" / "adi" / "manifest.csv")
    sound, heavy = ([r for r in adi if r.bearing.startswith(kind)] for kind in ("GoB", "H"))
    yield "adi", sound, heavy
    yield (
        "adi, straight and aligned",
        [r for r in sound if "GS" in r.name and "WA" in r.name],
        heavy,
    )
    gearbox = load(data / "machines" / "gearbox" / "manifest.csv")
    yield "gearbox", *([r for r in gearbox if r.name.startswith(kind)] for kind in "hb")
    # These have one healthy recording a condition, so its quarters stand in for several.
    for suite in "cwru-unseen-bearing", "hit-sm", "uestc":
        recordings = load(suite)
        quarters = [
            replace(r, name=f"{r.name} {number}", signal=signal)
            for r in recordings
            if r.label == "normal"
            for number, signal in enumerate(np.array_split(r.signal, 4))
        ]
        yield suite, quarters, [r for r in recordings if r.label != "normal"]


def trial(healthy, faults, rng):
    corpus, groups = Corpus("healthy"), grouped_by("condition", healthy).values()
    trained = [
        healthy[i] for g in groups for i in rng.permutation(g)[: round(TRAINED_SHARE * len(g))]
    ]
    corpus.add(Provenance("healthy", "real"), iter(trained), None)
    model = train_model(
        corpus, Baseline(), start=None, balanced=False, seed=0, compute=None, observer=Observer()
    )
    return Counter(
        (kind, diagnose(model, recording).prediction != "normal")
        for kind, recordings in (("healthy", healthy), ("faults", faults))
        for recording in recordings
        if recording not in trained
    )


if __name__ == "__main__":
    for name, healthy, faults in machines(Path(sys.argv[1])):
        trials = (trial(healthy, faults, np.random.default_rng(seed)) for seed in range(SPLITS))
        counts = sum(trials, Counter())
        for kind in "healthy", "faults":
            flagged, passed = counts[kind, True], counts[kind, False]
            print(f"{name}: {flagged} of {flagged + passed} {kind} flagged")
