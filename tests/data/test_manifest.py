import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfault.common.errors import InputError
from jaxfault.data.manifest import find_inputs, load_manifest, read_manifest
from jaxfault.data.manifest_file import is_manifest
from jaxfault.data.recording import FaultOrders

SIGNAL, OTHER = np.random.default_rng(0).normal(size=(2, 100)).astype(np.float32)
quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifest")
    (folder / "runs").mkdir()
    for name in ("a.npy", "b.npy", "runs/c, 1.npy"):
        np.save(folder / name, SIGNAL)
    np.savez(folder / "two.npz", x=SIGNAL, y=OTHER)

    def write(text):
        (folder / "m.csv").write_bytes(text.encode())
        return folder / "m.csv"

    return write


@quick
@given(
    style=st.sampled_from([",.", ",,", ";,", "\t.", "\t,"]),
    start=st.sampled_from(["", "\ufeff", "Pump 3, all runs\n\n", "sep=;\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    padding=st.sampled_from(["", " "]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    slash=st.sampled_from("/\\"),
    label=st.sampled_from(["NA", "001", "<b>50%_&", 'a "b"; c, d', "#1", "Außenring"]),
)
def test_habits_do_not_change_the_reading(
    write, style, start, case, padding, newline, slash, label
):
    text = io.StringIO()
    header = map(case, ["path", "label", "sample_rate", "notes", "bpfi", "rpm"])
    row = [f"runs{slash}c, 1.npy", label, "12000", "", "5.415".replace(".", style[1]), "1797", ""]
    writer = csv.writer(text, delimiter=style[0], lineterminator=newline)
    writer.writerows([[padding + cell + padding for cell in each] for each in (header, row)])
    path = write(start + text.getvalue())
    assert is_manifest(path)
    (found,) = load_manifest(path)
    assert (found.name, found.label, found.sample_rate) == ("runs/c, 1.npy", label, 12_000)
    assert (found.rpm, found.orders) == (1797, FaultOrders(bpfi=5.415))
    np.testing.assert_array_equal(found.signal, SIGNAL)


def test_all_problems_are_listed_by_row(write):
    path = write(
        "path,lable,label,rpm,bpfo,speed rating,fs\n"
        "a.npy,,Inner,fast\n"
        "\n"
        "gone.npy,,inner,1.797\n"
        "runs/../a.npy,,Unknown,,107\n"
        "C:\\runs\\b.npy,,,,,,,5\n"
    )
    with pytest.raises(InputError) as caught:
        read_manifest(path)
    expected = [
        ("header", "'sample_rate'"),
        ("row 2", "rpm is 'fast'"),
        ("row 4", "1797 or 1.797"),
        ("row 4", "no file"),
        ("row 4", "'inner' is 'Inner' in row 2"),
        ("row 5", "looks like Hz"),
        ("row 5", "already in row 2"),
        ("row 5", "reserved"),
        ("row 6", "8 values for 7 columns"),
        ("row 6", "C:"),
        ("row 6", "label is empty"),
    ]
    for line, (row, cause) in zip(str(caught.value).splitlines()[1:], expected, strict=True):
        assert line.startswith(f"  {row}: ")
        assert cause in line


@pytest.mark.parametrize("heading", ["samplerate", "Sample Rate", "sample rate (Hz)"])
def test_spacing_in_a_heading_does_not_matter(write, heading):
    assert read_manifest(write(f"path,label,{heading}\na.npy,x,800"))[0].sample_rate == 800


@pytest.mark.parametrize("heading", ["sampling_rate", "chanel", "bearing_id", "rmp", "conditon"])
def test_a_misspelt_column_is_not_ignored(write, heading):
    with pytest.raises(InputError, match=f"'{heading}' would be ignored"):
        read_manifest(write(f"path,label,{heading}\na.npy,x,800"))


def test_a_space_may_group_thousands(write):
    assert (
        read_manifest(write("path,label,sample_rate\na.npy,x,12\xa0000"))[0].sample_rate == 12_000
    )


def test_flags_fill_only_empty_cells(write):
    path = write("path,label,channel,sample_rate\ntwo.npz,a,y,500\ntwo.npz,a\n")
    found = load_manifest(path, channel="x", sample_rate=900)
    assert [(r.name, r.sample_rate) for r in found] == [("two.npz#y", 500), ("two.npz#x", 900)]


def test_loading_goes_on_past_bad_rows_and_then_lists_them(write):
    path = write("path,label,channel\ntwo.npz,a,\ntwo.npz,a,x\ntwo.npz,a,1\na.npy,b,")
    recordings = load_manifest(path, sample_rate=900)
    assert [next(recordings).name, next(recordings).name] == ["two.npz#x", "a.npy"]
    with pytest.raises(InputError, match=r"row 2: .*2 channels.*\n.*row 4: .*signal as row 3"):
        next(recordings)


def test_without_labels_a_missing_file_fails_alone(write):
    gone, there = (
        load for *_, load in find_inputs(write("path\ngone.npy\nruns/c, 1.npy"), 9, None)
    )
    assert there().sample_rate == 9
    with pytest.raises(InputError, match="no such file"):
        gone()


def test_an_open_quote_does_not_swallow_rows(write):
    with pytest.raises(InputError, match="row 2 opens a quotation mark"):
        read_manifest(write('path,label\na.npy,"x\nb.npy,y\n'))


@pytest.mark.parametrize("text", ["time,x\n0,1\n", "Path,C:\\logs\ntime,x\n0,1\n1,3\n", ""])
def test_a_recording_is_no_manifest(write, text):
    assert not is_manifest(write(text))


@quick
@given(st.lists(st.sampled_from([*',,;"\n\n\\\0 ', "a.npy", "1e999", "x"])).map("".join))
def test_any_rows_give_a_manifest_or_a_message(write, text):
    try:
        outcome = [row.file.name for row in read_manifest(write("path,label,rpm\n" + text))]
    except InputError as error:
        outcome = [str(error)]
    assert all("a.npy" in each or "m.csv" in each for each in outcome)
