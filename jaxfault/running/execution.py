"""Carrying out one job, in whichever process it lands: train, test, and save each result."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxfault.common.arrays import Ints
from jaxfault.common.atomic import write_text
from jaxfault.common.stopwatch import Costs, measured
from jaxfault.engine.device import current_compute
from jaxfault.engine.hardware import describe_hardware
from jaxfault.methods.base import Fitted, TrainingSet
from jaxfault.methods.deciding import Prediction, fit_with_rejector, predict
from jaxfault.results.metrics import score_task
from jaxfault.results.model_file import load_fit, save_fit
from jaxfault.results.record import FitRecord
from jaxfault.running.artifacts import save_embedding, save_predictions
from jaxfault.running.jobs import Job, PlannedFit, Result
from jaxfault.windows.feature_table import Sample
from jaxfault.windows.features import Features


def run_job(job: Job) -> None:
    # A job that a cluster has started again may have finished some of its fits the first time.
    fits = [fit for fit in job.fits if not fit.is_finished(job.folder)]
    if not fits:
        return
    with job.compute.activated():
        table = _open_table(job.table)
        pretrained = cache(lambda key: key and load_fit(job.folder.weights(key))[0])
        features = cache(lambda sample: Features(table, sample.rows))
        trainings = [_training_set(fit, features, pretrained(fit.pretrained)) for fit in fits]
        with measured() as shared:
            trained = fit_with_rejector(fits[0].method, trainings)
        if not job.table.exists():  # each run's tables have names of their own, and end with it
            return
        for fit, fitted in zip(fits, trained, strict=True):
            costs = shared.share(len(fits))
            costs.windows["training"] = fitted.train_windows
            _finish(job, fit, fitted, table, costs)


def _open_table(path: Path) -> Any:
    """Mapped, so that all workers share one copy; or on the GPU, where it then stays."""
    table = np.asarray(np.load(path, mmap_mode="r"))
    return table if current_compute().devices()[0].platform == "cpu" else jax.device_put(table)


def _training_set(
    fit: PlannedFit, features: Callable[[Sample], Features], pretrained: Fitted | None
) -> TrainingSet:
    return TrainingSet(
        features=features(fit.train),
        labels=_labels(fit, fit.train),
        classes=fit.classes,
        seed=fit.seed,
        calibration=fit.train.windows.calibration,
        reference=fit.train.windows.reference,
        target=features(fit.target) if fit.target else None,
        pretrained=pretrained,
        overlap=fit.train.overlap,
    )


def _labels(fit: PlannedFit, sample: Sample) -> Ints:
    """Indices into the fit's classes; one past the last for a class that it does not know."""
    index = {label: position for position, label in enumerate(fit.classes)}
    by_recording = np.array([index.get(label, len(index)) for _, label, _ in fit.recordings])
    labels: Ints = by_recording[sample.windows.recording]
    return labels


def _finish(job: Job, fit: PlannedFit, fitted: Fitted, table: Any, costs: Costs) -> None:
    if not fit.tests:
        save_fit(job.folder.weights(fit.results[0].key), fitted, {})
        _save_record(job, fit, fitted, fit.results[0], [], costs)
        return
    if fit.illustrated:
        save_embedding(job.folder, fit, fitted, table)
    by_variant = [list(results) for _, results in groupby(fit.results, key=lambda r: r.name)]
    rows = np.concatenate([sample.rows for _, sample in fit.tests])
    ends = np.cumsum([len(sample.rows) for _, sample in fit.tests])
    answers = predict([results[0].method for results in by_variant], fitted, Features(table, rows))
    for results in by_variant:
        with measured() as testing:
            answer = next(answers)
        costs.add(testing)
        by_task = [answer[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        for result in results:
            if not job.folder.record(result.key).exists():
                save_predictions(job.folder, fit, result, by_task)
                _save_record(job, fit, fitted, result, by_task, costs)
                costs = Costs()  # booked once, to the first result that it led to


def _save_record(
    job: Job,
    fit: PlannedFit,
    fitted: Fitted,
    result: Result,
    answers: list[Prediction],
    costs: Costs,
) -> None:
    scores, counts = {}, []
    for (task, sample), answer in zip(fit.tests, answers, strict=True):
        owners = sample.windows.recording
        new = fit.classes.index(task.new) if task.new else None
        measures = score_task(
            _labels(fit, sample), owners, answer.probabilities, answer.novelty, new
        )
        scores[task.name] = measures | dict(answer.metrics)
        tally = Counter(
            zip(owners.tolist(), answer.top.tolist(), answer.unknown.tolist(), strict=True)
        )
        counts += [
            (task.name, *fit.recordings[owner][:2], fit.classes[top], unknown, windows)
            for (owner, top, unknown), windows in sorted(tally.items())
        ]
    record = FitRecord(
        part=fit.part,
        method=result.name,
        training_set=fit.training_set,
        seed=result.seed,
        tasks=list(scores),
        losses=fitted.losses,
        flags=fitted.flags,
        notes=fitted.notes,
        hardware=describe_hardware(job.compute),
        workers=job.workers,
        seconds=costs.seconds,
        windows=costs.windows,
        scores=scores,
        counts=counts,
    )
    write_text(job.folder.record(result.key), record.model_dump_json())
