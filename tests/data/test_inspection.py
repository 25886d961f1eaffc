import json
from dataclasses import asdict

import numpy as np
import pytest

from jaxfault.common.errors import InputError
from jaxfault.data.inspection import inspect_file

NOISE = np.random.default_rng(0).normal(size=5000)


def test_each_flaw_is_counted_on_its_own_channel(tmp_path):
    flat, holed = NOISE.copy(), NOISE.copy()
    flat[100:164] = flat[900:2000] = flat[3000:3063] = 0
    holed[10:20] = holed[50] = np.nan
    sine = np.sin(np.arange(5000) * np.pi / 10).round(6)
    signals = {"sine": sine, "clipped": NOISE.clip(-2, 2), "flat": flat, "holed": holed}
    np.savez(tmp_path / "a.npz", **signals, fs=8000)
    inspection = inspect_file(tmp_path / "a.npz")
    assert inspection.sample_rate == 8000
    assert [(c.clipped_samples, c.flat_stretches, c.gaps) for c in inspection.channels] == [
        (0, 0, 0),
        (np.count_nonzero(np.abs(NOISE) >= 2), 0, 0),
        (0, 2, 0),
        (0, 0, 2),
    ]
    for channel, signal in zip(inspection.channels, signals.values(), strict=True):
        assert channel.rms == pytest.approx(np.sqrt(np.nanmean(signal**2)))
        assert channel.peak == np.nanmax(np.abs(signal))


def test_dropped_rows_are_gaps_and_the_rate_is_asked_for(tmp_path):
    table = np.delete(np.c_[np.arange(5000) / 1000, NOISE], [700, 2000, 2001], axis=0)
    np.savetxt(tmp_path / "a.csv", table, "%.3f", ",", header="time,x")
    inspection = inspect_file(tmp_path / "a.csv")
    assert (inspection.sample_rate, inspection.channels[0].gaps) == (None, 2)
    assert "--sample-rate" in inspection.note
    assert inspect_file(tmp_path / "a.csv", sample_rate=1000).sample_rate == 1000


@pytest.mark.parametrize(("value", "rms"), [(np.inf, None), (1e300, 1e300), (0, 0)])
def test_odd_values_still_make_valid_json(tmp_path, value, rms):
    np.save(tmp_path / "a.npy", np.full(100, value))
    text = json.dumps(asdict(inspect_file(tmp_path / "a.npy")), allow_nan=False)
    assert json.loads(text)["channels"][0]["rms"] == rms


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("105.mat", ["X105_DE_time", "X105_FE_time", "X105_BA_time"]),
        ("cooling tower pump.tdms", ["MIH", "MIA", "MIV"]),
        ("PC_fan.csv", ["X", "Y", "Z"]),
    ],
)
def test_scalars_clocks_and_empty_channels_are_not_listed(shared_data, name, channels):
    assert [each.name for each in inspect_file(shared_data / "files" / name).channels] == channels


def test_a_channel_narrows_the_listing_and_must_exist(tmp_path):
    np.savez(tmp_path / "a.npz", x=NOISE, y=-NOISE)
    assert [(c.number, c.name) for c in inspect_file(tmp_path / "a.npz", channel="y").channels] == [
        (2, "y")
    ]
    with pytest.raises(InputError, match="no channel 'nonsense'"):
        inspect_file(tmp_path / "a.npz", channel="nonsense")
