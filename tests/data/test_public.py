import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bearing_datasets.build import DATASETS_DIR
from scipy.io import loadmat

from jaxfault.common.errors import InputError
from jaxfault.data.official import official_files
from jaxfault.data.public import load_public
from jaxfault.suites.loading import load_suite
from tests import stand_ins

SUITES = ("paderborn-real-damage", "cross-machine", "tpccnn", "uestc", "cwru", "paderborn")
TABLES = {spec.name: spec for suite in SUITES for spec in load_suite(suite).file.data}
TABLES["Paderborn, three bearings"] = load_suite("cross-machine").file.data[-1]
CWRU = TABLES["CWRU"]


def load(spec, root):
    provenance, recordings = load_public(spec, root, pytest.fail)  # nothing may be downloaded
    return provenance, list(recordings)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    root = tmp_path_factory.mktemp("stand-ins")
    stand_ins.cwru_listing(root)
    stand_ins.paderborn(root, seconds=0.02, repetitions=2)
    stand_ins.ottawa_2018(root, seconds=0.01)
    return root


def test_cwru_selects_the_usual_forty_from_the_complete_listing(simulated):
    listing = pd.read_parquet(simulated / "cwru" / "metadata.parquet")
    assert listing.recording_id.nunique() == 161
    file_of = dict(zip(listing.recording_id, listing.source_file, strict=True))
    firsts = {  # the file at load 0; those at loads 1 to 3 follow it
        "normal": [97],
        "inner": [105, 169, 209],
        "rolling_element": [118, 185, 222],
        "outer": [130, 197, 234],
    }
    _, recordings = load(CWRU, simulated)
    assert sorted((file_of[r.name], r.label, r.condition) for r in recordings) == sorted(
        (f"{first + load}.mat", label, f"C{load}")
        for label in firsts
        for first in firsts[label]
        for load in range(4)
    )
    assert all(r.sample_rate == (48_000 if r.label == "normal" else 12_000) for r in recordings)
    assert {r.orders.bpfi for r in recordings} == {5.4152}  # the drive end's


def test_the_standard_suites_have_a_class_for_each_bearing_and_udtls_tasks(simulated):
    for name, classes in ("cwru-10", 10), ("paderborn-13", 13):
        suite = load_suite(name).file
        _, recordings = load(suite.data[0], simulated)
        assert len(recordings) == 4 * classes
        assert len({r.label for r in recordings}) == classes
        assert len({(r.label, r.bearing) for r in recordings}) == classes
        tasks = {task.name for task in suite.protocol.tasks(recordings)}
        assert all(set(each) == tasks for each in suite.published.percent["accuracy"].values())
    files = official_files(DATASETS_DIR / "paderborn", suite.data[0].files)
    assert {file.name for file in files} == {f"{r.label}.rar" for r in recordings}


def test_the_fan_end_has_its_own_sensor_and_orders(simulated):
    _, recordings = load(TABLES["CWRU fan end"], simulated)
    counts = Counter(r.label for r in recordings)
    assert counts == {"normal": 4, "inner": 12, "rolling_element": 12, "outer": 21}
    assert {r.orders.bpfi for r in recordings} == {4.9469}


@pytest.mark.parametrize(
    ("machine", "bearings"), [("Paderborn", 18), ("Paderborn real damage", 14)]
)
def test_paderborn_downloads_just_the_bearings_it_selects(simulated, machine, bearings):
    provenance, recordings = load(TABLES[machine], simulated)
    assert provenance.kind == "simulated"
    assert Counter(r.condition for r in recordings) == {f"P{i}": 2 * bearings for i in range(4)}
    assert {(r.trial, r.sample_rate) for r in recordings} == {("1", 64_000), ("2", 64_000)}
    files = official_files(DATASETS_DIR / "paderborn", TABLES[machine].files)
    assert {file.name for file in files} == {f"{r.bearing}.rar" for r in recordings}


def test_ottawa_has_trials_and_no_single_speed(simulated):
    _, recordings = load(TABLES["Ottawa"], simulated)
    assert Counter(r.label for r in recordings) == {"normal": 12, "inner": 12, "outer": 12}
    assert {(r.trial, r.rpm) for r in recordings} == {("1", None), ("2", None), ("3", None)}
    files = official_files(DATASETS_DIR / "ottawa_2018", TABLES["Ottawa"].files)
    assert {Path(file.name).stem for file in files} == {r.name for r in recordings}


def test_a_stand_in_never_replaces_a_set(simulated):
    with pytest.raises(FileExistsError):
        stand_ins.paderborn(simulated)


@pytest.mark.parametrize("file", ["manifest.json", "signals/part-float64.parquet"])
def test_a_damaged_build_is_named(simulated, tmp_path, file):
    shutil.copytree(simulated / "cwru", tmp_path / "cwru")
    (tmp_path / "cwru" / file).write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"cwru cannot be read.*Delete"):
        load(CWRU, tmp_path)


@pytest.mark.parametrize(
    ("machine", "count"),
    [("CWRU", 40), ("UESTC", 16), ("HIT-SM", 21), ("Paderborn, three bearings", 7)],
)
def test_excerpts_load_and_say_what_they_are(shared_data, machine, count):
    provenance, recordings = load(TABLES[machine], shared_data / "datasets")
    assert (provenance.kind, len(recordings)) == ("excerpt", count)
    assert all(r.signal.dtype == np.float32 and r.rpm and r.bearing for r in recordings)


def test_signals_equal_the_original_files(shared_data):
    hit = {r.name: r for r in load(TABLES["HIT-SM"], shared_data / "datasets")[1]}
    *_, original = loadmat(shared_data / "files" / "IR5_900.mat").values()
    recording = hit["spectraquest_IR5_900"]
    np.testing.assert_array_equal(recording.signal, original.ravel().astype(np.float32))
    assert (recording.bearing, recording.rpm, recording.orders.bpfo) == ("IR5", 900, 3.5848)


def test_the_paderborn_excerpt_is_too_small_for_twelve_tasks(shared_data):
    with pytest.raises(InputError, match=r"(?s)K001, .*KI08.*K006 in condition P1, P2.*excerpt"):
        load_public(TABLES["Paderborn"], shared_data / "datasets", pytest.fail)
