import contextlib
import subprocess
import sys
import tracemalloc

import h5py
import nptdms
import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfault.common.errors import InputError
from jaxfault.data.files import read_recording

SIGNAL, OTHER = np.random.default_rng(0).uniform(-1, 1, (2, 600)).astype(np.float32)
TIME = np.arange(600) / 12_000


def write_matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in {"rig/x": SIGNAL, "rig/y": OTHER, "rig/Fs": 12_000.0}.items():
            file[name] = np.atleast_2d(value)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_tdms(path):
    timing = {"wf_increment": 1 / 12_000}
    with nptdms.TdmsWriter(path) as file:
        pairs = {"y": OTHER, "x": SIGNAL}.items()
        file.write_segment([nptdms.ChannelObject("rig", n, v, timing) for n, v in pairs])


def write_uff(path):
    axis = f"{17:10}{0:5}{0:5}{0:5} {'NONE':20} {'NONE':20}"
    lines = ["    -1", "    58", "x", *["NONE"] * 4]
    lines += [f"{1:5}{0:10}{0:5}{0:10}" + f" {'NONE':10}{0:10}{0:4}" * 2]
    lines += [f"{2:10}{600:10}{1:10}{0:13.5E}{1 / 12_000:13.5E}{0:13.5E}", *[axis] * 4]
    lines += ["".join(f"{value:13.5E}" for value in row) for row in SIGNAL.reshape(-1, 6)]
    path.write_text("\n".join([*lines, "    -1", ""]))


TABLE = pd.DataFrame({"time": TIME, "y": OTHER, "x": SIGNAL})
WRITERS = {
    "a.csv": (lambda path: TABLE.to_csv(path), "X"),
    "a.parquet": (lambda path: TABLE.to_parquet(path), "3"),
    "a.WAV": (lambda path: soundfile.write(path, np.c_[OTHER, SIGNAL], 12_000, "PCM_24"), "2"),
    "a.npy": (lambda path: np.save(path, np.stack([TIME, SIGNAL])), None),
    "a.npz": (lambda path: np.savez(path, x=SIGNAL, fs=12_000, rpm=1797), None),
    "v5.mat": (lambda path: scipy.io.savemat(path, {"rig": {"t": TIME, "x": SIGNAL}}), None),
    "v73.mat": (write_matlab_73, "x"),
    "a.tdms": (write_tdms, "x"),
    "a.uff": (write_uff, None),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_its_signal_and_rate(tmp_path, name):
    (write, channel), path = WRITERS[name], tmp_path / name
    write(path)
    recording = read_recording(path, channel=channel)
    assert (recording.name, recording.sample_rate) == (str(path), 12_000)
    assert recording.signal.dtype == np.float32
    np.testing.assert_allclose(recording.signal, SIGNAL, atol=1e-5)
    with pytest.raises(InputError, match=r"disagree.*48,000"):
        read_recording(path, channel=channel, sample_rate=48_000)


@pytest.mark.parametrize("name", WRITERS)
@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(share=st.floats(0, 1))
def test_a_cut_file_gives_the_start_of_the_signal_or_a_message(tmp_path_factory, name, share):
    (write, channel), path = WRITERS[name], tmp_path_factory.mktemp("cut") / name
    write(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with contextlib.suppress(InputError):
        start = read_recording(path, channel=channel).signal[:-1]
        np.testing.assert_allclose(start, SIGNAL[: len(start)], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "channel", "given_rate", "rate", "samples", "first"),
    [
        ("105.mat", "x105_de_time", 12_000, 12_000, 121_265, None),
        ("Normal_900.mat", None, 51_200, 51_200, 262_144, None),
        ("IR5_900.mat", None, 51_200, 51_200, 262_144, None),
        ("OR5_900.mat", None, 51_200, 51_200, 262_144, None),
        ("cooling tower pump.tdms", "MIH", None, 5_000, 10_000, 0.039409),
        ("digiducer_Example.wav", "1", None, 8_000, 170_325, -0.03144491),
        ("coco_REC3603_ch2.txt", None, None, 25_600, 37_888, -2.41609624e-3),
        ("labview_short.lvm", "2", None, 25_600, 10, 0.914018),
        ("Sample_UFF58b_bin.uff", None, None, 65_536, 79_292, -0.01475526),
        ("catman_time-history.uff", None, None, 20_000, 13, -3.81956),
        ("PC_fan.csv", "z", 461, 461, 34_493, 10.13),
    ],
)
def test_real_files(shared_data, name, channel, given_rate, rate, samples, first):
    path = shared_data / "files" / name
    recording = read_recording(path, channel=channel, sample_rate=given_rate)
    assert (recording.sample_rate, len(recording.signal)) == (rate, samples)
    if first is not None:
        assert recording.signal[0] == pytest.approx(first, rel=2e-5)
    if given_rate:
        with pytest.raises(InputError, match="--sample-rate"):
            read_recording(path, channel=channel)


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        (None, r"2 channels.*'y' \(2\), 'x' \(3\)"),
        ("1", "'time' is a time or index column"),
        ("4", "no channel '4'"),
    ],
)
def test_a_channel_is_never_guessed(tmp_path, channel, message):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / "a.csv", channel=channel)


@pytest.mark.parametrize("number", [{"rate": 1797}, {"sr": 1797}, {"freq": 500}, {"fs": 29.95}])
def test_a_number_that_may_be_the_shaft_speed_is_no_sample_rate(tmp_path, number):
    np.savez(tmp_path / "a.npz", x=SIGNAL, **number)
    with pytest.raises(InputError, match="sample rate is not known"):
        read_recording(tmp_path / "a.npz")


def test_each_struct_keeps_its_own_rate(tmp_path):
    structs = {"slow": {"x": OTHER, "fs": 1000}, "fast": {"x": SIGNAL, "fs": 8000}}
    scipy.io.savemat(tmp_path / "a.mat", structs)
    assert read_recording(tmp_path / "a.mat", channel="fast.x").sample_rate == 8000
    with pytest.raises(InputError, match="could mean 2"):
        read_recording(tmp_path / "a.mat", channel="x")


def test_a_file_that_crashes_the_matlab_parser_fails_alone(tmp_path):
    for name in ("good.mat", "bad.mat"):
        scipy.io.savemat(tmp_path / name, {"x": SIGNAL})
    with (tmp_path / "bad.mat").open("r+b") as file:
        file.seek(176)  # the samples' type code, with which SciPy indexes a table unchecked
        file.write(b"\x00")
    with pytest.raises(InputError, match=r"bad\.mat: it is damaged"):
        read_recording(tmp_path / "bad.mat", sample_rate=1000)
    assert len(read_recording(tmp_path / "good.mat", sample_rate=1000).signal) == 600


def test_vibration_survives_a_large_offset(tmp_path):
    np.save(tmp_path / "a.npy", 1e8 + SIGNAL.astype(np.float64))
    signal = read_recording(tmp_path / "a.npy", sample_rate=1000).signal
    np.testing.assert_allclose(signal, SIGNAL - SIGNAL.mean(), atol=1e-6)


def test_python_objects_are_not_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{}, 1], dtype=object))
    with pytest.raises(InputError, match="Object arrays"):
        read_recording(tmp_path / "a.npz", sample_rate=1000)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(1_000_000_001)
    with pytest.raises(InputError, match="limit is 1,000,000,000"):
        read_recording(tmp_path / "a.csv")


def test_a_wav_costs_one_channel_and_no_heavy_import(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.zeros((2_000_000, 3), np.int16), 48_000)
    tracemalloc.start()
    signal = read_recording(path, channel="2").signal
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * signal.nbytes
    script = (
        "import sys, jaxfault.data.manifest as m;"
        "[load() for *_, load in m.find_inputs(sys.argv[1], None, '1')];"
        "assert not {'pandas', 'scipy', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
