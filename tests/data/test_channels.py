import numpy as np
import pytest
from scipy.io import loadmat

from jaxfault.common.errors import InputError
from jaxfault.data.files import read_recording
from jaxfault.data.manifest import load_manifest
from jaxfault.data.public import load_public
from jaxfault.data.spec import DataSpec

X, Y, Z = np.random.default_rng(0).normal(size=(3, 200)).astype(np.float32)


@pytest.fixture
def file(tmp_path):
    holed = np.where(np.arange(200) == 7, np.nan, X)
    np.savez(tmp_path / "a.npz", X=X, Y=Y, Z=Z, **{"Y,Z": X}, cut=X[:99], holed=holed, fs=1000)
    return tmp_path / "a.npz"


@pytest.mark.parametrize(
    ("channel", "signal"), [("Z, x,2", np.c_[Z, X, Y]), ("Y", Y), ("Y,Z", X), ("Z,Y", np.c_[Z, Y])]
)
def test_channels_come_in_the_order_named(file, channel, signal):
    np.testing.assert_array_equal(read_recording(file, channel=channel).signal, signal, strict=True)


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        ("X,W", "no channel 'W'"),
        ("X,1", "one channel twice"),
        ("X,cut", "'X' has 200 samples at 1,000 Hz, 'cut' has 99"),
        ("X,holed", "1 samples are NaN.*sample 8"),
    ],
)
def test_channels_that_do_not_go_together_are_named(file, channel, message):
    with pytest.raises(InputError, match=message):
        read_recording(file, channel=channel)


def test_all_rows_of_a_manifest_give_as_many_channels(file):
    manifest = file.with_name("m.csv")
    manifest.write_text('path,label,channel\na.npz,a,"X,Y"\na.npz,b,Z\n')
    with pytest.raises(InputError, match="row 3: it gives 1 channels and row 2 2"):
        list(load_manifest(manifest))


@pytest.mark.parametrize("channel", ["FE,DE", ["FE", "DE"]])
def test_a_suite_selects_several_channels(shared_data, channel):
    spec = DataSpec(dataset="cwru", select=[{"channel": channel, "source_file": "105.mat"}])
    (recording,) = load_public(spec, shared_data / "datasets", pytest.fail)[1]
    original = loadmat(shared_data / "files" / "105.mat")
    expected = np.c_[original["X105_FE_time"], original["X105_DE_time"]]
    np.testing.assert_array_equal(recording.signal, expected.astype(np.float32))
