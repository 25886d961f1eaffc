"""Means and 95% intervals that respect shared fits and the recordings that windows come from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from jaxfault.common.arrays import Floats, Ints

LEAST_SPARE_RECORDINGS = 5
"""With fewer test recordings than this beyond one for each class, their spread is not measured."""

_UPPER = 0.975


class Recordings(NamedTuple):
    """How a score rests on each test recording."""

    classes: Ints
    windows: Floats
    """By task and recording; 0 where the score does not use the recording."""
    influence: Floats
    """By task and recording: the score's derivative with respect to the recording's weight."""


@dataclass(frozen=True)
class ScoreGrid:
    """One method's scores on some tasks."""

    values: Floats
    """By seed and task; NaN where a fit failed."""
    seeded: bool = True
    recordings: Recordings | None = None


class SeedScore(NamedTuple):
    value: float
    seed: int


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds and tasks. What cannot be measured is None, never zero."""

    mean: float
    task_sd: float | None
    seed_sd: float | None
    worst: SeedScore | None
    best: SeedScore | None
    interval: tuple[float, float] | None
    covers_recordings: bool


class _Variance(NamedTuple):
    value: float
    freedom: float


def estimate(grid: ScoreGrid) -> Estimate | None:
    """Of a rate from 0 to 1. None if no fit gave a score."""
    return _estimate(grid, is_rate=True)


def difference(grid: ScoreGrid, baseline: ScoreGrid) -> Estimate | None:
    """`grid` less `baseline`, paired by task, seed and recording."""
    pair = (grid, baseline)
    seeds = min([len(s.values) for s in pair if s.seeded] or [len(s.values) for s in pair])
    ours, theirs = (s.values[:seeds] if s.seeded else s.values[[0] * seeds] for s in pair)
    recordings = None
    if grid.recordings and baseline.recordings:
        influence = grid.recordings.influence - baseline.recordings.influence
        recordings = grid.recordings._replace(influence=influence)
    paired = ScoreGrid(ours - theirs, grid.seeded or baseline.seeded, recordings)
    return _estimate(paired, is_rate=False)


def _estimate(grid: ScoreGrid, is_rate: bool) -> Estimate | None:
    scored = ~np.isnan(grid.values).all(axis=0)
    if not scored.any():
        return None
    by_task = np.nanmean(grid.values[:, scored], axis=0)
    mean = float(by_task.mean())
    # Tasks share fits, so a seed gives one number. One that lacks a task cannot be compared.
    by_seed = grid.values[:, scored].mean(axis=1)
    seeds = np.flatnonzero(~np.isnan(by_seed))
    seed_sd, worst, best, interval, variances = None, None, None, None, []
    if grid.seeded and len(seeds) > 1:
        seed_sd = float(by_seed[seeds].std(ddof=1))
        ranked = [SeedScore(float(by_seed[seed]), int(seed)) for seed in seeds]
        worst, best = min(ranked), max(ranked, key=lambda score: score.value)
        variances.append(_Variance(seed_sd**2 / len(seeds), len(seeds) - 1))
    windows = 0.0
    if grid.recordings and len(seeds) > 1:
        classes, tested, influence = grid.recordings
        sizes = tested[scored].max(axis=0)
        used = sizes > 0
        if between := _between_recordings(influence[scored].mean(axis=0)[used], classes[used]):
            variances.append(between)
            windows = float(sizes.sum())
    if variances:
        error, quantile = _combined(variances)
        if is_rate and windows:
            interval = _korn_graubard(mean, error * quantile / ndtri(_UPPER), windows)
        else:
            lowest = 0.0 if is_rate else -1.0
            interval = max(mean - quantile * error, lowest), min(mean + quantile * error, 1.0)
    task_sd = float(by_task.std(ddof=1)) if len(by_task) > 1 else None
    return Estimate(mean, task_sd, seed_sd, worst, best, interval, windows > 0)


def _between_recordings(influence: Floats, classes: Ints) -> _Variance | None:
    """The variance under resampling whole recordings within each class, in closed form."""
    groups = [group for c in np.unique(classes) if len(group := influence[classes == c]) > 1]
    if sum(len(group) - 1 for group in groups) < LEAST_SPARE_RECORDINGS:
        return None
    return _pooled([_Variance(len(g) * float(g.var(ddof=1)), len(g) - 1) for g in groups])


def _pooled(variances: list[_Variance]) -> _Variance:
    """A sum of independent variances, with Satterthwaite's degrees of freedom."""
    total = sum(value for value, _ in variances)
    if not total:
        return _Variance(0.0, sum(freedom for _, freedom in variances))
    return _Variance(total, 1 / sum((value / total) ** 2 / freedom for value, freedom in variances))


def _combined(variances: list[_Variance]) -> tuple[float, float]:
    """The standard error, and Student's quantile to go with it."""
    total, freedom = _pooled(variances)
    return total**0.5, float(stdtrit(freedom, _UPPER))


def _korn_graubard(rate: float, error: float, windows: float) -> tuple[float, float]:
    """Clopper and Pearson's interval, for as many independent trials as would give this error.

    Near 100% it reaches further down than up, as a symmetric interval cannot.
    """
    trials = min(rate * (1 - rate) / error**2, windows) if error and 0 < rate < 1 else windows
    right, wrong = rate * trials, (1 - rate) * trials
    low = float(betaincinv(right, wrong + 1, 1 - _UPPER)) if right else 0.0
    return low, float(betaincinv(right + 1, wrong, _UPPER)) if wrong else 1.0
