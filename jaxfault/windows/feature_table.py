"""The one table of features that all fits with the same view read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.stopwatch import stage
from jaxfault.data.recording import Recording
from jaxfault.protocols.task import Split
from jaxfault.windows.noise_test import is_featureless
from jaxfault.windows.signal_stats import PROBE_GAINS, PROBE_WINDOWS, SignalStats, joined
from jaxfault.windows.tiling import Windows, evenly, tile
from jaxfault.windows.views import Facts, Spectrum, View, Waveform

_DEVICE_BYTES = 2**27  # of windows that are sent off together


class FeatureTable:
    """Gives out rows as splits ask for windows, each window once, and then computes them."""

    def __init__(self, recordings: Sequence[Recording], view: View) -> None:
        self.recordings, self.view = recordings, view
        self._rows: dict[tuple[int, float | None, int, int], int] = {}
        """By recording, signal-to-noise ratio, length and start."""
        self._tiled: dict[tuple[Split, bool], Windows] = {}
        self._probes: dict[Windows, Floats] = {}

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
        index, _, length, start = next(iter(self._rows))
        signal, facts = self.recordings[index].signal, self._facts(index, length)
        return self.view.features(signal, np.array([start]), facts).shape[1:]

    def gain_probe(self, windows: Windows) -> Floats:
        """The features of a few of these windows, and then of the same ones made louder."""
        if windows not in self._probes:
            few = windows[evenly(len(windows), PROBE_WINDOWS)]
            rows = [
                self.view.features(
                    gain * self.recordings[index].signal[start : start + length],
                    np.zeros(1, int),
                    self._facts(index, int(length)),
                )
                for gain in PROBE_GAINS
                for index, start, length in zip(few.recording, few.start, few.length, strict=True)
            ]
            self._probes[windows] = np.concatenate(rows)
        return self._probes[windows]

    def write(self, path: Path, spectra: Callable[[Floats], Floats] | None = None) -> None:
        """A .npy file, a recording at a time, for the workers to map into memory.

        The same rows' `SignalStats` go beside it, for `read_stats`. `spectra` is a device's FFT,
        which does a plain `Spectrum`'s work for many recordings at a time.
        """
        path.parent.mkdir(exist_ok=True)
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(self), *self.shape())}
        signal_of, stats = lru_cache(1)(self._signal), []
        featureless = cache(lambda index, snr_db: is_featureless(signal_of(index, snr_db)))
        view, waiting, left = self.view, list[Floats](), len(self)
        if spectra and type(view) is Spectrum:
            view = Waveform(view.window, view.hop)
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for (index, snr_db, length), places in groupby(self._rows, lambda place: place[:3]):
                starts, facts = np.array([place[3] for place in places]), self._facts(index, length)
                with stage("fft", len(starts)):
                    signal = signal_of(index, snr_db)
                    waiting.append(view.features(signal, starts, facts))
                    left -= len(starts)
                    if not spectra or view is self.view:
                        file.write(waiting.pop().data)
                    elif not left or sum(each.nbytes for each in waiting) > _DEVICE_BYTES:
                        file.write(spectra(np.concatenate(waiting)).data)
                        waiting.clear()
                noise = featureless(index, snr_db)
                stats.append(SignalStats.of(signal, facts.sample_rate, starts, length, noise))
        np.savez(path.with_suffix(".npz"), **vars(joined(stats)))

    def _signal(self, index: int, snr_db: float | None) -> Floats:
        signal = self.recordings[index].signal
        if snr_db is not None:  # the same noise at every ratio, and for every method and seed
            noise = np.random.default_rng(index).standard_normal(signal.shape, np.float32)
            signal = signal + noise * np.float32(signal.std(axis=0) * 10 ** (-snr_db / 20))
        return signal

    def _facts(self, index: int, length: int) -> Facts:
        return replace(Facts.of(self.recordings[index]), samples=length)


def read_stats(table: Path) -> SignalStats:
    """Those of the rows of a table that has been written to that path."""
    with np.load(table.with_suffix(".npz")) as columns:
        return SignalStats(**columns)
