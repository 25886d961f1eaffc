"""What a run keeps beside its scores: every prediction, and samples for the report's figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from jaxfault.common.atomic import replacing
from jaxfault.data.recording import Recording
from jaxfault.engine.fits import Fitted
from jaxfault.methods.pipeline import Prediction
from jaxfault.protocols.folds import grouped_by
from jaxfault.results.folder import RunFolder
from jaxfault.running.planning.experiment import Experiment
from jaxfault.running.planning.fits import PlannedFit, Variant
from jaxfault.windows.features import Features
from jaxfault.windows.tiling import evenly

_EMBEDDED_WINDOWS = 150
"""Of the training windows, and of each task's test windows."""
_EXAMPLE_SAMPLES = 4096


def save_predictions(
    folder: RunFolder, fit: PlannedFit, variant: Variant, answers: Sequence[Prediction]
) -> None:
    tables = []
    for (task, windows), answer in zip(fit.tests, answers, strict=True):
        count, classes = answer.probabilities.shape
        names, labels, _ = _facts(fit, windows.recording)
        columns = {
            "method": pa.repeat(variant.name, count),
            "task": pa.repeat(task.name, count),
            "seed": pa.repeat(variant.seed, count),
            "recording": names,
            "start": windows.start,
            "label": labels,
            "prediction": pa.array(fit.classes).take(answer.top),
            "unknown": answer.unknown,
            "novelty": answer.novelty,
            "classes": pa.repeat(pa.scalar(fit.classes), count),
            "probabilities": _lists(answer.probabilities.ravel(), classes),
        }
        tables.append(pa.table(columns))
    _write(folder.predictions(variant.key), pa.concat_tables(tables))


def save_embedding(folder: RunFolder, fit: PlannedFit, fitted: Fitted, table: Any) -> None:
    """Some training and some test windows, as the method sees them."""
    sides = {"": fit.train} | {t.name: w for t, w in fit.tests if t.test.snr_db is None}
    few = [windows[evenly(len(windows), _EMBEDDED_WINDOWS)] for windows in sides.values()]
    tasks = np.repeat(list(sides), [*map(len, few)])
    rows = np.concatenate([windows.rows for windows in few])
    points = fit.method.embed(fitted, Features(table, rows)).astype(np.float32)
    _, labels, conditions = _facts(fit, np.concatenate([windows.recording for windows in few]))
    columns = {
        "part": pa.repeat(fit.part, len(rows)),
        "method": pa.repeat(fit.variants[0].name, len(rows)),
        "trained_on": tasks == "",
        "task": tasks,
        "label": labels,
        "condition": conditions,
        "point": _lists(points.ravel(), points.shape[1]),
    }
    _write(folder.embedding(fit.variants[0].key), pa.table(columns))


def save_examples(folder: RunFolder, experiments: Sequence[Experiment]) -> None:
    """The start of one recording of each class of each machine, in its first channel."""
    rows = [
        {
            "part": experiment.suite.name,
            "machine": machine,
            "label": label,
            "recording": recordings[index].name,
            "sample_rate": float(recordings[index].sample_rate),
            "signal": np.atleast_2d(recordings[index].signal[:_EXAMPLE_SAMPLES].T)[0],
        }
        for experiment in experiments
        for recordings in [_as_seen(experiment)]
        for machine, members in grouped_by("machine", recordings).items()
        for label, (index, *_) in grouped_by("label", recordings, members).items()
    ]
    _write(folder.path / "examples.parquet", pa.Table.from_pylist(rows))


def _as_seen(experiment: Experiment) -> list[Recording]:
    """At their common rate, if any method sees them so."""
    views = (method.view() for method in experiment.methods.values())
    return experiment.corpus.seen_by(max(views, key=lambda view: view.needs_one_rate))


def _facts(fit: PlannedFit, owners: Any) -> list[Any]:
    """Each window's recording, label and condition."""
    return [pa.array(column).take(owners) for column in [*zip(*fit.recordings, strict=True)][:3]]


def _lists(values: Any, width: int) -> Any:
    return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, width, dtype=np.int32), values)


def _write(path: Path, table: Any) -> None:
    with replacing(path) as draft:
        pq.write_table(table, draft, compression="zstd")
