"""The one table of features that all fits with the same view read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.stopwatch import stage
from jaxfault.data.recording import Recording
from jaxfault.protocols.task import Split
from jaxfault.windows.tiling import Windows, tile
from jaxfault.windows.views import Facts, View


class FeatureTable:
    """Gives out rows as splits ask for windows, each window once, and then computes them."""

    def __init__(self, recordings: Sequence[Recording], view: View) -> None:
        self.recordings, self.view = recordings, view
        self._rows: dict[tuple[int, float | None, int, int], int] = {}
        """By recording, signal-to-noise ratio, length and start."""
        self._tiled: dict[tuple[Split, bool], Windows] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def windows(self, split: Split, hops: Mapping[str, int]) -> Windows:
        key = split, bool(hops)
        if key not in self._tiled:
            windows = tile(split, self.recordings, self.view, hops)
            places = np.column_stack([windows.recording, windows.length, windows.start]).tolist()
            rows = [
                self._rows.setdefault((recording, split.snr_db, length, start), len(self._rows))
                for recording, length, start in places
            ]
            self._tiled[key] = replace(windows, rows=np.array(rows))
        return self._tiled[key]

    def shape(self) -> tuple[int, ...]:
        """Of one window's features."""
        recording, snr_db, length, start = next(iter(self._rows))
        return self._features(recording, snr_db, length, [start]).shape[1:]

    def write(self, path: Path) -> None:
        """A .npy file, a recording at a time, for the workers to map into memory."""
        path.parent.mkdir(exist_ok=True)
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(self), *self.shape())}
        with stage("fft", len(self)), path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for (index, snr_db, length), places in groupby(self._rows, lambda place: place[:3]):
                starts = [place[3] for place in places]
                file.write(self._features(index, snr_db, length, starts).data)

    def _features(self, index: int, snr_db: float | None, length: int, starts: list[int]) -> Floats:
        recording = self.recordings[index]
        signal = recording.signal
        if snr_db is not None:  # the same noise at every ratio, and for every method and seed
            noise = np.random.default_rng(index).standard_normal(signal.shape, np.float32)
            signal = signal + noise * np.float32(signal.std(axis=0) * 10 ** (-snr_db / 20))
        facts = replace(Facts.of(recording), samples=length)
        return self.view.features(signal, np.array(starts), facts)
