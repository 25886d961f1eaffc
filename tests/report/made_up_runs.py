"""Small run folders, scored by the real metrics from made-up predictions."""

import base64
import re
from collections import Counter
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from jaxfault.methods.verdicts.checks import CheckedWindows
from jaxfault.report.outline import outline
from jaxfault.results.metrics import score_verdicts, score_windows
from jaxfault.results.record import (
    DataRecord,
    FitRecord,
    MethodRecord,
    PartRecord,
    RunRecord,
    TaskRecord,
)
from jaxfault.results.run import save_run

CLASSES = ("normal", "inner", "outer")


def task(source, target, name=None, **changes):
    values = {"training_set": source, "machines": ["Rig"], "shares": ["bearings"], "note": ""}
    values |= {"hidden": None, "new": None, "snr_db": None} | changes
    return TaskRecord(name=name or f"{source}->{target}", source=source, target=target, **values)


def transfers(conditions="ABC"):
    return [task(*pair) for pair in permutations(conditions, 2)]


def method(seeds=3, **changes):
    values = {"settings": {}, "version": "1", "seeded": True, "adapts": False, "developed_on": []}
    return MethodRecord(seeds=seeds, selection="the last epoch", **values | changes)


def part(methods, tasks=None, kind="real", **changes):
    data = DataRecord(machine="Rig", kind=kind, credit="Its owner.", recordings=27, sha256="0")
    values = {"name": "rig", "title": "A rig", "protocol": "condition-transfer", "resolved": {}}
    values |= {"description": "One to another.", "published_note": "", "published": {}} | changes
    return PartRecord(data=[data], tasks=tasks or transfers(), methods=methods, **values)


def fit(owner, name, test, seed, classes, recordings, rng):
    """`recordings` for each class, of unequal lengths, and some harder than others."""
    known = [label for label in classes if label != test.hidden]
    labels = np.repeat(classes, recordings)
    owners = np.arange(len(labels)).repeat(10 + 3 * (np.arange(len(labels)) % 11))
    truth = np.array([[*known, test.hidden].index(label) for label in labels])[owners]
    skill = 0 if test.snr_db is not None else 1 + owners[:, None] % 3
    logits = rng.normal(size=(len(truth), len(known)))
    logits += skill * (truth[:, None] == np.arange(len(known)))
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    novelty = rng.normal(size=len(truth)) + np.where(truth == len(known), 1, -1)
    new = known.index(test.new[0]) if test.new else None
    said, seconds = (
        np.where(novelty > 0, len(known), probabilities.argmax(1)),
        np.arange(len(truth)),
    )
    padded = np.column_stack([probabilities, novelty > 0])
    checked = CheckedWindows(
        said, np.where(novelty > 0, "far", ""), padded, novelty, seconds, seconds + 1
    )
    scores = score_windows(truth, probabilities, novelty, new)
    tally = Counter(zip(owners, probabilities.argmax(axis=1), novelty > 0, strict=True))
    return FitRecord(
        part=owner.name,
        method=name,
        training_set=test.training_set,
        seed=seed,
        tasks=[test.name],
        losses=[1.0, 0.2, 0.05],
        flags=[],
        notes={},
        hardware="A CPU",
        workers=1,
        seconds={"training": 2.0},
        windows={"training": 100},
        scores={test.name: scores | score_verdicts(truth, owners, checked, known)},
        counts=[
            (test.name, f"{test.target}{index}", labels[index], known[top], bool(unknown), windows)
            for (index, top, unknown), windows in tally.items()
        ],
    )


def made_up_run(path, *parts, classes=CLASSES, recordings=3, edit=list, failures=()):
    rng = np.random.default_rng(0)
    fits = [
        fit(owner, name, test, seed, classes, recordings, generator)
        for owner in parts
        for name, record in owner.methods.items()
        for seed in range(record.seeds)
        for generator in [rng if record.seeded else np.random.default_rng(1)]
        for test in owner.tasks
    ]
    record = RunRecord(
        name=parts[0].name,
        title=parts[0].title,
        parts=list(parts),
        versions={"jaxfault": "0"},
        hardware=["A CPU, 1 worker"],
        precision="float32",
        seconds={"fft": 0.5, "training": 4.0},
        windows={"fft": 100, "training": 10000},
        train_windows=10000,
        failures=list(failures),
        invocations=[],
    )
    return save_run(path, record, edit(fits))


def drawn_texts(page):
    images = re.findall(r'base64,([^"]+)"', page)
    return {t for svg in images for t in ElementTree.fromstring(base64.b64decode(svg)).itertext()}


def table_of(run, title):
    """The first table whose title starts so, and its cells by row and column."""
    tables = (table for section, _ in outline([run]) for table in section.tables)
    table = next(table for table in tables if table.title.startswith(title))
    return table, pd.DataFrame(table.rows, columns=table.columns).set_index(table.columns[0])
