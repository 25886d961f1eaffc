import numpy as np
import pytest
from scipy.signal import resample as resample_by_fft

import jaxfault
from jaxfault import InputError, Recording
from jaxfault.protocols import copies
from jaxfault.protocols.leakage import fingerprint_checksums, fingerprints
from jaxfault.windows.resampling import resample
from tests.manifests import read_rows, save_rows, signal_of, write_manifest


def at(signal, rate):
    return resample(Recording("", signal, 12_000), rate).signal, rate


ALTERED = {
    "rounded": lambda x: (x.round(1), 12_000),
    "scaled, offset and trimmed": lambda x: (5 - 9.81 * x[1003:15_000], 12_000),
    "slower": lambda x: at(x[5:], 8000),
    "faster": lambda x: at(x[5:], 25_600),
    "by FFT": lambda x: (resample_by_fft(x, 20_000), 10_000),
    "down and up again": lambda x: (resample_by_fft(at(x, 8000)[0], len(x)), 12_000),
}


@pytest.mark.parametrize("way", ALTERED)
@pytest.mark.parametrize("label", ["normal", "outer"])
def test_an_altered_copy_stops_a_run(tmp_path, way, label):
    rows = read_rows(write_manifest(tmp_path, seconds=2))
    signal, rate = ALTERED[way](np.load(tmp_path / f"{label}-1750.npy"))
    np.save(tmp_path / "copy.npy", signal)
    copy = rows[-1] | {"path": "copy.npy", "sample_rate": rate}
    manifest = save_rows(tmp_path / "manifest.csv", [*rows, copy])
    with pytest.raises(InputError, match=f"copy.npy is a duplicate of {label}-1750"):
        jaxfault.run(manifest, methods=["level-only"], out=tmp_path / "run")


def test_shared_tones_silence_and_a_few_samples_are_no_copies():
    tones = np.sin(np.outer(np.arange(24_000), [0.3, 0.71, 1.6])).sum(axis=1)
    noises = np.random.default_rng(0).normal(0, 0.01, (6, 24_000))
    signals = [tones + noise for noise in noises] + [np.zeros(24_000), np.ones(24_000), tones[:2]]
    assert not copies.near_copies(signals)


@pytest.mark.parametrize("machine", ["adi", "gearbox", "mfpt"])
def test_real_recordings_and_their_pieces_are_copies_of_their_exports_alone(shared_data, machine):
    whole = list(map(np.load, sorted((shared_data / "machines" / machine).glob("*.npy"))))
    pieces = [piece for signal in whole for piece in np.array_split(signal, 3)]
    export = np.round(pieces[4][7:] / pieces[4].std(), 2)
    assert copies.near_copies([*pieces, export]) == {frozenset({4, len(pieces)})}


def test_the_comparisons_grow_with_the_recordings_and_not_with_their_pairs(monkeypatch):
    calls = []
    monkeypatch.setattr(copies, "_same", lambda *pair: calls.append(1))
    copies.near_copies([signal_of("outer", seconds=0.5)] * 300)
    assert 100 < len(calls) <= 4 * 300


def test_the_checksums_that_saved_models_hold_are_unchanged():
    signal = np.sin(np.arange(5000) ** 2 % 1009).round(3).astype(np.float32)
    first_release = [71647651823522]
    assert fingerprint_checksums(Recording("", signal, 1), fingerprints(signal)) == first_release
