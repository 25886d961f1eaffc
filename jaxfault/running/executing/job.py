"""Carrying out one job, in whichever process it lands: train, test, and save each result."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from jaxfault.common.arrays import Ints
from jaxfault.common.atomic import write_text
from jaxfault.common.stopwatch import Costs, measured
from jaxfault.engine.device import Compute
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.hardware import describe_hardware
from jaxfault.engine.lockstep import in_lockstep
from jaxfault.methods.pipeline import Prediction, fit_parts, predict
from jaxfault.methods.verdicts.checks import check_windows, fit_checks
from jaxfault.results.folder import RunFolder
from jaxfault.results.metrics import score_validation, score_verdicts, score_windows
from jaxfault.results.model_file import load_fit, save_fit
from jaxfault.results.record import FitRecord
from jaxfault.running.executing.artifacts import save_embedding, save_predictions
from jaxfault.running.executing.epochs import epoch_writer
from jaxfault.running.executing.keeping import keep_model
from jaxfault.running.planning.fits import PlannedFit, Variant
from jaxfault.windows.feature_table import read_stats
from jaxfault.windows.features import Features
from jaxfault.windows.signal_stats import SignalStats
from jaxfault.windows.tiling import Windows


@dataclass(frozen=True, eq=False)
class Job:
    """Fits of one shape, which a GPU takes as one stack."""

    fits: tuple[PlannedFit, ...]
    folder: RunFolder
    compute: Compute
    workers: int

    @property
    def table(self) -> Path:
        return self.folder.scratch / self.fits[0].table


def run_job(job: Job) -> None:
    # A job that a cluster has started again may have finished some of its fits the first time.
    fits = [fit for fit in job.fits if not fit.is_finished(job.folder)]
    if not fits:
        return
    with job.compute.activated():
        table, stats = np.asarray(np.load(job.table, mmap_mode="r")), read_stats(job.table)
        pretrained = cache(lambda key: key and load_fit(job.folder.weights(key))[0])
        features = cache(lambda windows: Features(table, windows.rows))
        trainings = [
            replace(
                _labelled(fit, fit.train, features),
                validation=_labelled(fit, fit.validation, features) if fit.validation else None,
                target=features(fit.target) if fit.target else None,
                pretrained=fit.start or pretrained(fit.pretrained),
                on_epoch=epoch_writer(job.folder, fit),
            )
            for fit in fits
        ]
        with measured() as shared:
            trained = fit_parts([(fit.method, t) for fit, t in zip(fits, trainings, strict=True)])
        if not job.table.exists():  # each run's tables have names of their own, and end with it
            return
        finishing = []
        for fit, fitted in zip(fits, trained, strict=True):
            if fit.illustrated and fit.tests:
                save_embedding(job.folder, fit, fitted, table)
            costs = shared.share(len(fits))
            costs.windows["training"] = fitted.train_windows
            finishing.append(partial(_finish, job, fit, fitted, table, stats, costs))
        in_lockstep(finishing, max(sum(len(tested) for _, tested in fit.tests) for fit in fits))


def _labelled(
    fit: PlannedFit, windows: Windows, features: Callable[[Windows], Features]
) -> TrainingSet:
    def numbered(names: Iterable[object]) -> Ints:
        numbers: dict[object, int] = {}
        by_recording = np.array([numbers.setdefault(name, len(numbers)) for name in names])
        return np.unique(by_recording[windows.recording], return_inverse=True)[1]

    *_, conditions, machines, bearings = zip(*fit.recordings, strict=True)
    return TrainingSet(
        features=features(windows),
        labels=_labels(fit, windows),
        classes=fit.classes,
        seed=fit.seed,
        calibration=windows.calibration,
        reference=windows.reference,
        overlap=windows.overlap,
        recordings=windows.recording,
        domains=Domains(
            *map(numbered, (conditions, machines, zip(machines, bearings, strict=True)))
        ),
    )


def _labels(fit: PlannedFit, windows: Windows) -> Ints:
    """Indices into the fit's classes; one past the last for a class that it does not know."""
    index = {label: position for position, label in enumerate(fit.classes)}
    by_recording = np.array([index.get(label, len(index)) for _, label, *_ in fit.recordings])
    labels: Ints = by_recording[windows.recording]
    return labels


def _finish(
    job: Job, fit: PlannedFit, fitted: Fitted, table: Any, stats: SignalStats, costs: Costs
) -> None:
    labels, own = _labels(fit, fit.train), stats[fit.train.rows]
    fitted.weights |= fit_checks(fit.method, fitted, labels, own, fit.gain_probe)
    if not fit.tests:
        save_fit(job.folder.weights(fit.variants[0].key), fitted, {})
        _save_record(job, fit, fitted, fit.variants[0], [], stats, costs)
        return
    waiting, model = set(fit.waiting(job.folder)), keep_model(job.folder, fit, fitted)
    by_name = [list(seeds) for _, seeds in groupby(fit.variants, key=lambda each: each.name)]
    sides = [windows for _, windows in fit.tests] + ([fit.validation] if fit.validation else [])
    rows, ends = np.concatenate([side.rows for side in sides]), np.cumsum([*map(len, sides)])
    answers = predict([seeds[0].method for seeds in by_name], fitted, Features(table, rows))
    for seeds in by_name:
        with measured() as testing:
            answer = next(answers)
        costs.add(testing)
        by_task = [answer[start:end] for start, end in pairwise([0, *ends])]
        validated = {}
        if fit.validation:
            validated = score_validation(_labels(fit, fit.validation), by_task.pop().probabilities)
        by_task = [replace(each, metrics={**each.metrics, **validated}) for each in by_task]
        for variant in seeds:
            if variant in waiting:
                save_predictions(job.folder, fit, variant, by_task)
                _save_record(job, fit, fitted, variant, by_task, stats, costs, model)
                costs = Costs()  # booked once, to the first record that it led to


def _save_record(
    job: Job,
    fit: PlannedFit,
    fitted: Fitted,
    variant: Variant,
    answers: list[Prediction],
    stats: SignalStats,
    costs: Costs,
    model: str = "",
) -> None:
    scores, counts = {}, []
    for (task, tested), answer in zip(fit.tests, answers, strict=True):
        owners, truth = tested.recording, _labels(fit, tested)
        new = fit.classes.index(task.new) if task.new else None
        checked = check_windows(variant.method, fitted, answer, stats[tested.rows])
        scores[task.name] = (
            score_windows(truth, answer.probabilities, answer.novelty, new)
            | score_verdicts(truth, owners, checked, fit.classes)
            | dict(answer.metrics)
        )
        tally = Counter(
            zip(owners.tolist(), answer.top.tolist(), answer.unknown.tolist(), strict=True)
        )
        counts += [
            (task.name, *fit.recordings[owner][:2], fit.classes[top], unknown, windows)
            for (owner, top, unknown), windows in sorted(tally.items())
        ]
    record = FitRecord(
        part=fit.part,
        method=variant.name,
        training_set=fit.training_set,
        seed=variant.seed,
        tasks=list(scores),
        losses=fitted.losses,
        loss_terms=fitted.loss_terms,
        validation_losses=fitted.validation_losses,
        flags=fitted.flags,
        notes=fitted.notes,
        hardware=describe_hardware(job.compute),
        workers=job.workers,
        seconds=costs.seconds,
        windows=costs.windows,
        scores=scores,
        counts=counts,
        model=model,
    )
    write_text(job.folder.record(variant.key), record.model_dump_json())
