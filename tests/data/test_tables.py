"""Tables that hold several recordings, and folders."""

import numpy as np
import pandas as pd
import pytest
import scipy.io

import jaxfault
from jaxfault.common.errors import InputError
from jaxfault.data.files import read_recording, read_recordings
from jaxfault.data.manifest import find_inputs, load_manifest
from jaxfault.data.recording import PrecutWindow
from jaxfault.protocols.bearings import Grouped
from jaxfault.suites.loading import load_suite

WINDOWS = np.random.default_rng(0).normal(size=(40, 300)).round(3)
CODES = np.arange(40) // 20
WORDS = np.array(["normal", "inner"])[CODES]
FRAME = pd.DataFrame(WINDOWS)
LONG = WINDOWS.reshape(4, 3000)

WINDOW_TABLES = {
    "pandas.csv": (lambda p: FRAME.assign(label=WORDS).to_csv(p), WORDS),
    "label_first.csv": (lambda p: FRAME.add_prefix("x").set_index(WORDS).to_csv(p), WORDS),
    "numbered.csv": (lambda p: FRAME.assign(**{"300": CODES}).to_csv(p, index=False), CODES),
    "bare_last.txt": (lambda p: np.savetxt(p, np.c_[WINDOWS, CODES]), CODES),
    "bare_first.tsv": (lambda p: np.savetxt(p, np.c_[CODES, WINDOWS], "%g", "\t"), CODES),
    "a.parquet": (lambda p: FRAME.add_prefix("t").assign(fault=WORDS).to_parquet(p), WORDS),
    "a.xlsx": (lambda p: FRAME.assign(y=CODES).to_excel(p, index=False), CODES),
    "a.npz": (lambda p: np.savez(p, X=WINDOWS[:, :, None], y=CODES), CODES),
    "sides.npz": (
        lambda p: np.savez(p, X_a=WINDOWS[:30], y_a=CODES[:30], X_b=WINDOWS[30:], y_b=CODES[30:]),
        CODES,
    ),
    "by_column.mat": (lambda p: scipy.io.savemat(p, {"data": WINDOWS.T, "labels": WORDS}), WORDS),
    "edge.npy[layout=rows]": (lambda p: np.save(p, np.c_[WINDOWS, CODES]), CODES),
}


@pytest.mark.parametrize("name", WINDOW_TABLES)
def test_each_row_is_a_labelled_recording(tmp_path, name):
    write, labels = WINDOW_TABLES[name]
    write(tmp_path / name.partition("[")[0])
    found = list(load_manifest(tmp_path / name, sample_rate=1000))
    np.testing.assert_allclose([each.signal for each in found], WINDOWS, atol=1e-6)
    assert [each.label for each in found] == list(map(str, labels))
    assert all(isinstance(each, PrecutWindow) for each in found)
    assert len({each.name for each in found}) == 40


@pytest.mark.parametrize("axes", [(1, 2, 0), (1, 0, 2)])
def test_windows_may_have_several_channels(tmp_path, axes):
    np.savez(tmp_path / "a.npz", X=np.transpose([WINDOWS, -WINDOWS], axes), label=CODES, fs=1000)
    found = read_recordings(tmp_path / "a.npz", channel="2,1")
    np.testing.assert_allclose(found[7].signal, np.c_[-WINDOWS[7], WINDOWS[7]], atol=1e-6)


@pytest.mark.parametrize(
    "write",
    [
        lambda p: pd.DataFrame(WINDOWS.T).add_prefix("ch").to_csv(p, index=False),
        lambda p: np.savetxt(p, np.c_[WINDOWS.T[:, :1], WINDOWS.T[:, 1:9]]),
        lambda p: np.savetxt(p, WINDOWS[:3], delimiter=","),
    ],
)
def test_many_channels_or_long_rows_are_still_channels(tmp_path, write):
    write(tmp_path / "a.csv")
    recording = read_recording(tmp_path / "a.csv", channel="2", sample_rate=1000)
    np.testing.assert_allclose(recording.signal, WINDOWS[1], atol=1e-6)


def test_a_bad_row_spoils_no_other(tmp_path):
    holed = WINDOWS.copy()
    holed[1, 5] = holed[2, 200:] = np.nan
    pd.DataFrame(holed).to_csv(tmp_path / "a.csv")
    inputs = [load for *_, load in find_inputs(tmp_path / "a.csv", 1000, None)]
    assert (len(inputs), len(inputs[0]().signal), len(inputs[2]().signal)) == (40, 300, 200)
    with pytest.raises(InputError, match=r"a\.csv#row 2: 1 samples are NaN"):
        inputs[1]()


@pytest.mark.parametrize(
    "parting",
    [
        {"time": np.tile(np.arange(3000) / 1000, 4)},
        {"file": np.repeat(list("abcd"), 3000), "fs": 1000},
        {"load": np.repeat([0, 1, 0, 1], 3000), "fs": 1000},
    ],
)
@pytest.mark.parametrize("labels", [{"class": [0, 0, 3, 3]}, {"Zustand": list("0033")}])
def test_two_recordings_of_one_class_are_not_joined(tmp_path, parting, labels):
    columns = {name: np.repeat(values, 3000) for name, values in labels.items()}
    pd.DataFrame({**parting, "x": LONG.ravel(), **columns}).to_parquet(tmp_path / "a.parquet")
    found = list(load_manifest(tmp_path / "a.parquet"))
    np.testing.assert_allclose([each.signal for each in found], LONG, atol=1e-6)
    assert [(each.label, each.sample_rate) for each in found] == [(n, 1000) for n in "0033"]


@pytest.mark.parametrize("header", ["", "x,Status"])
def test_a_last_column_of_codes_is_a_label_and_no_listing_overrules_it(tmp_path, header):
    table = np.c_[LONG.ravel(), np.repeat(range(4), 3000)]
    np.savetxt(tmp_path / "a.csv", table, "%g", ",", header=header)
    assert [r.label for r in load_manifest(tmp_path / "a.csv", sample_rate=1000)] == list("0123")
    (manifest := tmp_path / "m.csv").write_text("path,label,channel\na.csv,inner,1")
    with pytest.raises(InputError, match="listed as 'inner', but it holds 4 recordings"):
        list(load_manifest(manifest, sample_rate=1000))
    manifest.write_text("path,label,channel\na.csv[label=none],inner,1")
    assert [len(r.signal) for r in load_manifest(manifest, sample_rate=1000)] == [12_000]


def test_a_table_states_bearings_conditions_and_speeds(tmp_path):
    facts = {"label": list("aabb"), "bearing": list("KLMN"), "condition": [0, 1, 0, 1], "rpm": 900}
    table = pd.DataFrame(facts).loc[np.repeat(range(4), 3000)].assign(x=LONG.ravel())
    table.to_csv(tmp_path / "a.csv", index=False)
    last = read_recordings(tmp_path / "a.csv", channel="x", sample_rate=1000)[-1]
    assert (last.label, last.bearing, last.condition, last.rpm) == ("b", "N", "1", 900)


def test_a_passing_flag_parts_nothing_and_shuffled_samples_are_refused(tmp_path):
    flags = np.where(np.arange(3000) == 1500, "OVER", "OK")
    pd.DataFrame({"x": LONG[0], "status": flags}).to_csv(tmp_path / "a.csv", index=False)
    assert len(read_recording(tmp_path / "a.csv", sample_rate=1000).signal) == 3000
    pd.DataFrame({"x": LONG[0], "label": LONG[1] > 0}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="'label' changes every few rows"):
        read_recordings(tmp_path / "a.csv", sample_rate=1000)


def fill(folder, *names):
    for name, signal in zip(names, WINDOWS, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / name, signal)
    return folder


def test_subfolders_are_classes_and_clutter_is_passed_over(tmp_path):
    clutter = ["README.txt", ".DS_Store", "a/._1.csv", "a/plot.PNG", "runs/x/fits/identity.json"]
    fill(tmp_path, "a/1.csv", "de\u0301faut/deep/2", *clutter, "runs/x/scores.csv")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "verdicts.csv").write_text("path,prediction\na/1.csv,a\n")
    found = load_manifest(tmp_path, sample_rate=1000)
    assert [(r.name, r.label) for r in found] == [
        ("a/1.csv", "a"),
        ("de\u0301faut/deep/2", "défaut"),
    ]
    assert next(find_inputs(tmp_path, 1000, None))[0] == str(tmp_path / "a" / "1.csv")


def test_a_folder_takes_facts_from_its_manifest_and_loses_no_file(tmp_path):
    fill(tmp_path, "a/1.csv", "b/2.csv")
    (tmp_path / "manifest.csv").write_text("path,label,bearing\na/1.csv,normal,K1\n")
    found = load_manifest(tmp_path, sample_rate=1000)
    assert [(each.label, each.bearing) for each in found] == [("normal", "K1"), ("b", "")]


def test_options_after_a_folder_serve_each_file(tmp_path, monkeypatch):
    for label, rows in ("a", WINDOWS[:2]), ("b", WINDOWS[2:5]):
        (tmp_path / "set" / label).mkdir(parents=True)
        np.save(tmp_path / "set" / label / "x.npy", rows)
    monkeypatch.chdir(tmp_path / "set")
    suite = load_suite(".[layout=rows]")
    found = load_manifest(suite.folder / suite.file.data[0].manifest, sample_rate=1000)
    assert (suite.name, [each.label for each in found]) == ("set", list("aabbb"))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/a/1.csv", "test/a/2.csv"], r"\(test, train\) do not seem to be classes"),
        (["0hp/normal/1.csv", "1hp/normal/2.csv"], "do not seem to be classes"),
        (["a/1.csv", "2.csv"], "2.csv: it has no label"),
        (["Inner/1.csv", "inner /2.csv"], "Spell both alike"),
        (["unknown/1.csv"], "reserved"),
        (["a.png"], "holds no recordings"),
    ],
)
def test_a_folder_that_gives_no_sound_labels_is_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        list(load_manifest(fill(tmp_path, *names), sample_rate=1000))


def test_a_manifest_may_be_a_workbook_and_must_have_paths(tmp_path):
    fill(tmp_path, "1.csv", "2.csv")
    table = pd.DataFrame({"path": ["1.csv", "2.csv"], "label": [7, 14], "sample_rate": 12_000})
    table.to_excel(tmp_path / "m.xlsx", index=False)
    found = load_manifest(tmp_path / "m.xlsx")
    assert [(each.label, each.sample_rate) for each in found] == [("7", 12_000), ("14", 12_000)]
    table.rename(columns={"path": "file"}).to_csv(tmp_path / "m.csv", index=False)
    with pytest.raises(InputError, match="no 'path' column"):
        list(load_manifest(tmp_path / "m.csv"))


def test_cross_validation_holds_out_blocks_of_rows_and_says_so(tmp_path):
    np.savez(tmp_path / "a.npz", X=WINDOWS, y=CODES, fs=1000)
    tasks = Grouped(folds=2).tasks(list(load_manifest(tmp_path / "a.npz")))
    assert tasks[0].test.recordings == [*range(10), *range(20, 30)]
    assert "perhaps all of one recording" in tasks[0].note


def test_rows_that_a_table_says_are_of_one_recording_stay_on_one_side(tmp_path):
    files = np.array(list("abcd"))[2 * CODES + np.arange(40) % 2]
    FRAME.assign(file=files, label=WORDS).to_csv(tmp_path / "a.csv", index=False)
    tasks = Grouped().tasks(list(load_manifest(tmp_path / "a.csv", sample_rate=1000)))
    assert [set(files[task.test.recordings]) for task in tasks] == [{"a", "c"}, {"b", "d"}]


def test_a_table_of_short_rows_is_run_fitted_and_predicted(tmp_path, in_process):
    tones = np.sin(np.arange(300) * (0.3 + CODES[:, None]))
    np.savez(path := tmp_path / "a.npz", X=WINDOWS + 3 * tones, y=WORDS, fs=12_000)
    run = jaxfault.run(path, methods=["spectrum-knn"], seeds=1, out=tmp_path / "run", page=False)
    assert (run.counts.label == run.counts.prediction).all()
    assert run.counts.recording.nunique() == 40
    verdicts = jaxfault.predict(jaxfault.fit(path, "spectrum-knn"), path)
    assert [each.path for each in verdicts] == [f"{path}#row {n}" for n in range(1, 41)]
    assert np.mean([each.prediction for each in verdicts] == WORDS) > 0.8


def test_a_flag_for_files_is_refused_where_there_are_none():
    with pytest.raises(InputError, match="no effect on demo"):
        jaxfault.forecast("demo", channel="x")
