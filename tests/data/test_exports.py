"""Generated files in the forms that instruments, phones and programs export."""

from pathlib import Path

import numpy as np
import pytest

from jaxfault.common.errors import InputError
from jaxfault.data.files import read_recording, read_recordings
from jaxfault.data.inspection import inspect_file
from jaxfault.data.manifest import load_manifest

EXPORTS = Path(__file__).parents[1] / "fixtures" / "exports"
A, B, C = np.loadtxt(EXPORTS / "2031.05.06.07.08.09").T

# By file: the rate that it states, and all its channels in order.
READINGS = {
    "scope_side_header.csv": (10_000, {"CH1": A}),
    "units_row_volts.csv": (10_000, {"Motor DE": A, "Motor NDE": B}),
    "scope_numbered_channels.csv": (10_000, {"1": A, "2": B}),
    "scope_start_increment.csv": (10_000, {"CH1": A, "CH2": B}),
    "rounded_step.lvm": (6_400, {"Acc": A}),
    "rounded_step_with_time.lvm": (6_400, {"Acc": A}),
    "2031.05.06.07.08.09": (None, {"1": A, "2": B, "3": C}),
    "rig_text_named.xls": (10_000, {"2": A, "3": B, "4": C}),
    "windows1252.csv": (10_000, {"Acc (m/s²)": A, "Temp (°C)": B}),
    "utf16.txt": (10_000, {"Acc (m/s²)": A, "Temp (°C)": B}),
    "gbk.csv": (10_000, {"加速度": A}),
    "events_table_in_preamble.txt": (10_000, {"AI 1 (m/s2)": A, "AI 2 (m/s2)": B}),
    "footer_with_numbers.txt": (10_000, {"3": A}),
    "lvm_short_empty_channels.lvm": (1_000, {"Acc": A[:7], "Acc 2": 2 * A[:7]}),
    "book.xlsx": (10_000, {"acc (g)": A}),
    "packed.csv.gz": (10_000, {"acc (g)": A}),
    "phone_export.zip": (10_000, {"acc (g)": A}),
    "triaxial.h5": (None, {"1": A, "2": B, "vibration_data[3]": C}),
    "sound.flac": (10_000, {"1": A / 2}),
    "legend_in_preamble.csv": (None, {"Motor": A, "Gear x": B, "Gear y": C}),
    "phone_seconds_elapsed.csv": (100, {"z": A, "y": B, "x": C}),
    "tinterval.mat": (10_000, {"A": A}),
    "analyser_time_and_spectra.mat": (10_000, {"Time_chan_1": A}),
}


def test_the_three_signals_are_those_that_were_generated():
    assert [A[0], B[0], C[0], len(A)] == [0.3216, 0.9318, 0.2253, 2048]
    rms = np.sqrt(np.mean(np.square([A, B, C]), axis=1))
    assert rms == pytest.approx([0.28823, 0.87979, 0.14808], abs=1e-5)


@pytest.mark.parametrize("name", READINGS)
def test_an_export_gives_its_channels_and_rate(name):
    (rate, channels), path = READINGS[name], EXPORTS / name
    found = inspect_file(path)
    assert (found.sample_rate, len(found.channels)) == (rate, len(channels))
    assert bool(found.note) == (rate is None)
    for channel, signal in channels.items():
        recording = read_recording(path, channel=channel, sample_rate=rate or 9_000)
        np.testing.assert_allclose(recording.signal, signal, atol=5e-5)
    if rate:
        with pytest.raises(InputError, match="disagree"):
            read_recording(path, channel=channel, sample_rate=12_000)


def test_an_over_range_value_spoils_its_own_channel_alone():
    path = EXPORTS / "pico_overrange.csv"
    recording = read_recording(path, channel="Kanal A")
    np.testing.assert_allclose(recording.signal, A, atol=1e-6)
    assert recording.sample_rate == 10_000
    assert [(each.samples, each.gaps) for each in inspect_file(path).channels] == [
        (2048, 0),
        (2048, 1),
    ]
    with pytest.raises(InputError, match="line 504 has '∞'"):
        read_recording(path, channel="Kanal B")


@pytest.mark.parametrize(
    ("channel", "signal", "rate"),
    [
        ("force", C[:128], 4_000),
        ("phase_current_1", B, 64_000),
        ("vibration_1", A, 64_000),
        ("Data[3]", A, 64_000),
    ],
)
def test_a_matlab_struct_keeps_its_names(channel, signal, rate):
    recording = read_recording(EXPORTS / "struct_array_named.mat", channel=channel)
    np.testing.assert_allclose(recording.signal, signal, atol=1e-6)
    assert recording.sample_rate == rate


def test_a_spectrum_is_refused_as_one():
    with pytest.raises(InputError, match="is a spectrum"):
        read_recording(EXPORTS / "spectrum.csv", sample_rate=2)
    with pytest.raises(InputError, match="'PSD_chan_1' is a spectrum"):
        read_recording(EXPORTS / "analyser_time_and_spectra.mat", channel="PSD_chan_1")


def test_a_matrix_that_can_be_read_two_ways_needs_the_option():
    path = EXPORTS / "window_per_row.npy"
    with pytest.raises(InputError, match=r"1,100 windows.*40 channels.*\[layout=rows\]"):
        read_recording(path, channel="1", sample_rate=12_000)
    rows = read_recordings(f"{path}[layout=rows]", sample_rate=12_000)
    np.testing.assert_allclose([row.signal for row in rows], np.load(path))
    assert rows[0].signal[:2] == pytest.approx([0.00024603, 0.06430424], abs=1e-8)
    column = read_recording(f"{path}[layout=columns]", channel="2", sample_rate=12_000)
    np.testing.assert_allclose(column.signal, np.load(path)[:, 1])


def test_a_wide_table_is_a_window_a_row():
    path = EXPORTS / "window_per_row_wide.csv"
    rows = list(load_manifest(path, sample_rate=12_000))
    expected = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:-1]
    np.testing.assert_allclose([row.signal for row in rows], expected, atol=1e-6)
    assert [row.label for row in rows] == ["0", "1"] * 6
    assert (rows[0].name, expected.shape) == ("window_per_row_wide.csv#row 1", (12, 2000))


def test_a_stacked_table_is_split_by_label():
    path = EXPORTS / "long_with_label.csv"
    normal, inner = load_manifest(path, sample_rate=12_000)
    assert (normal.label, inner.label) == ("Normal", "IR_007")
    np.testing.assert_allclose([normal.signal, inner.signal], [A[:1024], B[1024:]], atol=1e-6)
    assert "2 recordings" in inspect_file(path).note
    with pytest.raises(InputError, match=r"2 recordings.*'Normal'"):
        read_recording(path, sample_rate=12_000)


@pytest.mark.parametrize("source", ["per_file_names/manifest.csv", "per_file_names"])
def test_one_channel_name_serves_variables_named_after_their_files(source):
    found = load_manifest(EXPORTS / source, channel="DE_time", sample_rate=12_000)
    assert [(r.label, len(r.signal), r.signal[0]) for r in found] == [
        ("normal", 12_000, pytest.approx(1.0080359)),
        ("inner", 12_000, pytest.approx(0.89733416)),
    ]


def test_accents_composed_differently_make_one_label():
    found = load_manifest(EXPORTS / "per_file_names" / "manifest_nfd.csv", sample_rate=12_000)
    assert [each.label for each in found] == ["normal", "défaut", "défaut"]
