import gzip
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile

from jaxfault.common.errors import InputError
from jaxfault.data.files import read_recording
from jaxfault.data.readers import formats, packed

SIGNAL = np.random.default_rng(0).uniform(-1, 1, 300)
TABLE = pd.DataFrame({"time": np.arange(300) / 1000, "x": SIGNAL})


def check(path, **options):
    recording = read_recording(path, **options)
    np.testing.assert_allclose(recording.signal, SIGNAL, atol=1e-4)
    assert recording.sample_rate == 1000


def test_a_zip_gives_its_one_recording_or_asks_which(tmp_path):
    soundfile.write(tmp_path / "a.wav", SIGNAL, 1000)
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.wav", "../Raw.wav")
        for name in ("meta/device.csv", "Metadata.csv", "__MACOSX/._Raw.wav"):
            archive.writestr(name, "a,b")
    check(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("Gyroscope.csv", TABLE.to_csv())
    with pytest.raises(InputError, match=r"2 files.*\[part=NAME\]"):
        read_recording(path)
    check(f"{path}[part=gyroscope]")


def test_a_workbook_gives_its_one_long_sheet_or_asks_which(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        TABLE[:3].to_excel(book, sheet_name="Settings")
        TABLE.to_excel(book, sheet_name="Run 1", startrow=3, startcol=2, index=False)
    check(path)
    check(path.rename(tmp_path / "a.xls"))
    with pd.ExcelWriter(path) as book:
        for name, sign in ("Run 1", -1), ("Run 2", 1):
            TABLE.assign(x=sign * SIGNAL).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="2 sheets"):
        read_recording(path)
    check(f"{path}[part=Run 2]")


def test_each_hdf5_data_set_keeps_its_own_rate(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, rate in ("rig/x", 1000), ("rig/y", 8000):
            file.create_dataset(name, data=SIGNAL).attrs["sample_rate"] = rate
        file["note"] = "a string"
        file["elsewhere"] = h5py.ExternalLink("other.h5", "/")
    check(tmp_path / "a.h5", channel="x")


def test_each_element_of_a_struct_array_keeps_its_name_and_rate(tmp_path):
    fields = [("name", "O"), ("data", "O"), ("fs", "O")]
    sensors = np.array([("mic", -SIGNAL, 8000.0), ("acc", SIGNAL, 1000.0)], fields)
    scipy.io.savemat(tmp_path / "a.mat", {"sensors": sensors})
    check(tmp_path / "a.mat", channel="acc")


def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 5000)
    monkeypatch.setattr(packed, "MAX_WORKBOOK_BYTES", 5000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0\n" * 2000) * 2)
    TABLE.to_csv(tmp_path / "a.zip")
    TABLE.to_excel(tmp_path / "a.xlsx")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (10**10,), "f4", chunks=True)
    for name in ("a.csv.gz", "a.zip", "a.xlsx", "a.h5"):
        with pytest.raises(InputError, match=r"unpack.*limit"):
            read_recording(tmp_path / name)
