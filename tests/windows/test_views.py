import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler

from jaxfault.data.public import load_public
from jaxfault.data.recording import Recording
from jaxfault.data.rig import Bearing, simulate_signal
from jaxfault.data.spec import DataSpec
from jaxfault.windows.features import Features
from jaxfault.windows.noise_test import is_featureless
from jaxfault.windows.resampling import resample
from jaxfault.windows.scaling import fit_min_max, min_max
from jaxfault.windows.tiling import window_starts
from jaxfault.windows.views import Facts, Level, Spectrum


def tone(hertz, rate):
    return Recording("tone", np.sin(2 * np.pi * hertz * np.arange(rate) / rate).astype("f"), rate)


def test_spectra_equal_numpys_across_blocks():
    signal, starts = (
        np.random.default_rng(0).normal(size=90_000).astype("f"),
        np.arange(0, 88_000, 300),
    )
    expected = [np.abs(np.fft.fft(signal[at : at + 1024].astype(float)))[1:513] for at in starts]
    np.testing.assert_allclose(
        Spectrum(1024, 300).features(signal, starts, Facts(1)), expected, atol=1e-4
    )


def test_level_ignores_an_offset():
    level = Level(4, 4).features(np.float32([15, -5, 15, -5]), np.array([0]), Facts(1))
    assert level.tolist() == [[1]]


@pytest.mark.parametrize("rate", [48_000, 51_200, 44_100, 8_000])
def test_resampling_keeps_a_tone_in_the_band(rate):
    result = resample(tone(1000, rate), 12_000)
    assert (result.sample_rate, result.resampled_from) == (12_000, rate)
    np.testing.assert_allclose(result.signal[50:-50], tone(1000, 12_000).signal[50:-50], atol=5e-3)


def test_resampling_does_not_fold_a_tone_from_above_the_band():
    assert resample(tone(9000, 48_000), 12_000).signal[50:-50].std() < 2e-3


def test_per_bin_scaling_equals_scikit_learns_and_is_not_clipped():
    table = np.random.default_rng(0).normal(size=(1500, 6)).astype("f")
    table[1300:] *= 10
    scaling = fit_min_max(Features(table, np.arange(1300)), "per-bin")
    scaled = min_max(scaling, Features.of(table))
    np.testing.assert_allclose(scaled, MinMaxScaler().fit(table[:1300]).transform(table), atol=1e-5)
    assert scaled.max() > 1


def test_global_scaling_and_constant_bins():
    features = Features.of(np.float32([[1, 7], [5, 7]]))
    assert min_max(fit_min_max(features, "per-bin"), features).tolist() == [[0, 0], [1, 0]]
    np.testing.assert_allclose(
        min_max(fit_min_max(features, "global"), features), [[0, 1], [2 / 3, 1]]
    )


@pytest.mark.parametrize("samples", [2000, 24_000, 500_000])
def test_noise_of_any_colour_is_featureless_and_a_machine_is_not(samples):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        white = rng.normal(size=samples)
        pink = np.fft.irfft(np.fft.rfft(white) / np.sqrt(np.arange(1, samples // 2 + 2)))
        for signal in (white, pink, white.cumsum(), rng.laplace(size=samples), 0 * white + 3):
            assert is_featureless(signal.astype("f"))
    for label in ("normal", "inner", "outer"):
        assert not is_featureless(simulate_signal(Bearing(label), seconds=max(2, samples / 12_000)))


def test_the_ten_real_paderborn_recordings_give_62_whole_spectra_each(shared_data):
    _, recordings = load_public(
        DataSpec(dataset="paderborn"), shared_data / "datasets", pytest.fail
    )
    view, lengths = Spectrum(4096, 4096), []
    for recording in recordings:
        starts, _ = window_starts(recording, view)
        spectra = view.features(recording.signal, starts, Facts.of(recording)).astype(float)
        # Parseval: the bins hold the windows' variance, with the last one counted once.
        power = (2 * (spectra**2).sum(axis=1) - spectra[:, -1] ** 2) / 4096**2
        variance = recording.signal[: len(starts) * 4096].reshape(-1, 4096).var(axis=1)
        np.testing.assert_allclose(power, variance, rtol=1e-3)
        lengths.append(spectra.shape)
    assert lengths == [(62, 2048)] * 10


def test_blocks_hold_the_chosen_rows_whether_or_not_they_are_neighbours():
    table = np.arange(40, dtype=np.float32).reshape(20, 2)
    rows = np.array([3, 4, 5, 9, 11, 10, 17, 18])
    blocks = list(Features(table, rows).blocks(3))
    np.testing.assert_array_equal(np.concatenate(blocks), table[[*rows, 17]])
