"""One part's scores and counts, arranged for the statistics."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxfault.common.arrays import Bools, Floats
from jaxfault.results.record import PartRecord, TaskRecord
from jaxfault.results.run import Run
from jaxfault.results.statistics import Recordings, ScoreGrid


class ScoreGrids:
    def __init__(self, run: Run, part: PartRecord) -> None:
        self._part = part
        self._column = {task.name: index for index, task in enumerate(part.tasks)}
        scores = self._own(run.scores)
        self._rows = scores.groupby(["method", "metric"]).indices
        self._seed, self._value = scores.seed.to_numpy(), scores.value.to_numpy()
        self._task = scores.task.map(self._column).to_numpy(int)

        counts = self._own(run.counts)
        hidden = counts.label == counts.task.map({t.name: t.hidden or "" for t in part.tasks})
        is_open = counts.task.isin([task.name for task in part.tasks if task.hidden])
        # As in the scores, a rejection is a verdict only where there is something to reject.
        self.counts = counts.assign(hidden=hidden & is_open, unknown=counts.unknown & is_open)
        self._tally_rows = counts.groupby("method").indices
        self._tallies: dict[str, Floats] = {}
        recording = counts.groupby(["label", "recording"]).ngroup().to_numpy(int)
        self._labels = counts.label.iloc[np.unique(recording, return_index=True)[1]].to_numpy()
        self._classes = pd.factorize(self._labels)[0]
        self._cell = counts.task.map(self._column).to_numpy(int) * len(self._labels) + recording
        rejected = self.counts.unknown.to_numpy(bool)
        named = (counts.prediction == counts.label).to_numpy(bool) & ~rejected
        self._windows = counts.windows.to_numpy(float)
        self._right = self._windows * np.where(self.counts.hidden, rejected, named)

    def has(self, method: str, metric: str) -> bool:
        return (method, metric) in self._rows

    def grid(self, method: str, metric: str, tasks: Sequence[TaskRecord]) -> ScoreGrid:
        record, columns = self._part.methods[method], [self._column[t.name] for t in tasks]
        values = np.full((record.seeds, len(self._column)), np.nan)
        rows = self._rows.get((method, metric), [])
        values[self._seed[rows], self._task[rows]] = self._value[rows]
        recordings = None
        if len(rows) and (groups := self._groups(metric, tasks)):
            right, windows = self._tally(method)[:, columns]
            seeds = np.isfinite(values[:, columns]).sum(axis=0).clip(1)[:, None]
            recordings = self._influence(right / seeds, windows / seeds, groups)
        return ScoreGrid(values[:, columns], record.seeded, recordings)

    def is_balanced(self, method: str) -> bool:
        """Whether, in every task, no class has a tenth more test windows than another."""
        windows = self._tally(method)[1]
        sizes = [np.bincount(self._classes, row) for row in windows if row.any()]
        return all(size.max() <= 1.1 * size[size > 0].min() for size in sizes)

    def _own(self, frame: pd.DataFrame) -> pd.DataFrame:
        seeds = frame.method.map({name: m.seeds for name, m in self._part.methods.items()})
        return frame[frame.task.isin(list(self._column)) & (frame.seed < seeds.astype(float))]

    def _tally(self, method: str) -> Floats:
        """Right windows and all windows, by task and recording, summed over seeds."""
        if method not in self._tallies:
            rows, shape = self._tally_rows.get(method, []), (len(self._column), len(self._labels))
            sums = [
                np.bincount(self._cell[rows], weights[rows], shape[0] * shape[1]).reshape(shape)
                for weights in (self._right, self._windows)
            ]
            self._tallies[method] = np.array(sums, float)
        return self._tallies[method]

    def _groups(self, metric: str, tasks: Sequence[TaskRecord]) -> list[Bools]:
        """Masks of recordings: the metric is the mean of the share of right windows in each."""
        special = np.array([self._labels == (t.new[0] if t.new else t.hidden) for t in tasks])
        return {
            "accuracy": [np.ones_like(special)],
            "balanced_accuracy": [self._classes == c for c in np.unique(self._classes)],
            "known_accuracy": [~special],
            "unknown_accuracy": [special],
            "old_accuracy": [~special],
            "new_accuracy": [special],
        }.get(metric, [])

    def _influence(self, right: Floats, windows: Floats, groups: list[Bools]) -> Recordings:
        influence, used = np.zeros_like(windows), np.zeros_like(windows)
        present = np.zeros((len(windows), 1))
        for group in groups:
            hits, tested = right * group, windows * group
            total = tested.sum(axis=1, keepdims=True)
            present += total > 0
            total = np.where(total > 0, total, 1)
            influence += (hits - tested * hits.sum(axis=1, keepdims=True) / total) / total
            used += tested
        return Recordings(self._classes, used, influence / present.clip(1))
