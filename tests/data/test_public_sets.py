"""What is known of the public sets before a download, against the library's own definitions."""

import ast
import re

import pandas as pd
import pytest
from bearing_datasets.build import DATASETS_DIR, list_datasets

from jaxfault.common.errors import InputError
from jaxfault.data.archives import check_can_unpack
from jaxfault.data.conditions import with_speeds
from jaxfault.data.download import pending_download
from jaxfault.data.official import official_files
from jaxfault.data.public import load_public
from jaxfault.data.public_sets import public_sets
from jaxfault.data.selection import select_rows
from jaxfault.data.spec import DataSpec
from jaxfault.suites.loading import load_suite
from tests import stand_ins


def assigned(source):
    """What a builder gives each column, as code."""
    columns = {}
    for table in ast.walk(ast.parse(source)):
        if isinstance(table, ast.Dict):
            for key, value in zip(table.keys, table.values, strict=True):
                if isinstance(key, ast.Constant):
                    columns.setdefault(key.value, set()).add(ast.unparse(value))
    return columns


def test_the_table_agrees_with_every_builder():
    assert list(public_sets()) == list_datasets()
    for name, facts in public_sets().items():
        source = (DATASETS_DIR / name / "builder.py").read_text(encoding="utf-8")
        columns = assigned(source)
        assert (facts.classes == "none") == (columns["fault_type"] == {"'unknown'"}), name
        assert (facts.classes == "one") == (columns["fault_type"] == {"'outer'"}), name
        assert facts.speed == ("speed_rpm" in columns), name
        assert facts.orders == bool(re.search(r"bpfo|fault_orders\(", source)), name
        assert facts.bearings == ("bearing_id" in columns), name
        assert not facts.condition or facts.condition in columns, name


def test_a_suite_with_a_set_that_has_no_labels_is_refused_as_it_is_read(tmp_path):
    (tmp_path / "lives.toml").write_text(
        '[[data]]\ndataset = "cwru"\n[[data]]\ndataset = "paderborn_rtf"\n'
        '[protocol]\nkind = "unseen-machine"\n'
    )
    with pytest.raises(InputError, match=r"paderborn_rtf .* no fault labels"):
        load_suite(tmp_path / "lives.toml")


@pytest.mark.parametrize(
    ("name", "enough", "not_enough"),
    [
        ("ims", ["bsdtar"], ["unrar"]),  # a zip that holds a .7z
        ("xjtu_sy", ["unrar"], ["bsdtar"]),  # one archive in six volumes
        ("nln_emp", ["bsdtar"], ["unrar"]),
        ("paderborn", ["unrar"], []),
        ("paderborn", ["bsdtar"], []),
    ],
)
def test_the_right_unpacker_is_asked_for(name, enough, not_enough, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda tool: tool in enough)
    assert "Licence" in pending_download(name, tmp_path, None)
    monkeypatch.setattr("shutil.which", lambda tool: tool in not_enough)
    with pytest.raises(InputError, match=f"you need .*{enough[0]}"):
        pending_download(name, tmp_path, None)


def test_what_is_unpacked_already_needs_no_tool(monkeypatch):
    monkeypatch.setenv("PATH", "")
    _, *later_volumes = official_files(DATASETS_DIR / "xjtu_sy", None)
    assert check_can_unpack("xjtu_sy", [file.name for file in later_volumes]) is None
    assert check_can_unpack("ims", []) is None


SPEEDS = [636, 648, 1200, 1236, 1500, 1812, "unknown"]
METADATA = pd.DataFrame(
    {"recording_id": list("abcdefg"), "speed_rpm": SPEEDS, "channel": "x", "fault_type": "inner"}
)


def choose(**keys):
    spec = DataSpec.checked({"dataset": "toy", "condition": "speed_rpm"} | keys, "suite")
    return with_speeds(select_rows(METADATA, spec, ""), spec)


def test_ranges_group_speeds_and_leave_out_the_rest():
    rows = choose(ranges={"mid": [1200, 1500], "slow": [600, 1200]}, complete=True)
    assert rows.condition.tolist() == ["slow", "slow", "mid", "mid"]
    assert rows.speed_rpm.tolist() == SPEEDS[:4]


def test_a_conditions_speed_replaces_the_sets_own_in_that_condition_alone():
    rows = choose(ranges={"slow": [0, 1000], "mid": [1000, 1300]}, rpm={"slow": 640})
    assert rows.speed_rpm.tolist() == [640, 640, 1200, 1236]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ranges": {"fast": [2000, 3000]}}, "condition fast. Those selected run from 636 to 1812"),
        ({"ranges": {"a": [0, 900], "b": [800, 2000]}}, "a and b overlap"),
        ({"ranges": {"a": [900, 0]}}, "from a lower value"),
        ({"ranges": {"a": [0, 9]}, "condition": "channel"}, "holds values such as 'x'"),
        ({"ranges": {"a": [0, 9]}, "conditions": {"636": "b"}}, "leave out conditions"),
        ({"ranges": {"a": [0, 9]}, "condition": None}, "need condition"),
        ({"rpm": {"a": 600}, "condition": None}, "need condition"),
        ({"rpm": {"slwo": 600}, "ranges": {"slow": [0, 900]}}, "Did you mean 'slow'"),
        ({"rpm": 0}, "greater than 0"),
    ],
)
def test_ranges_and_speeds_that_cannot_be_meant_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        choose(**keys)


def test_a_set_with_orders_and_no_speed_takes_the_suites(tmp_path):
    stand_ins.ottawa_2018(tmp_path, seconds=0.01, repetitions=1)
    table = {"dataset": "ottawa_2018", "select": [{"quantity": "acceleration"}]}

    def speeds(**keys):
        _, recordings = load_public(DataSpec(**table, **keys), tmp_path, pytest.fail)
        return {(each.condition, each.rpm) for each in recordings}

    assert speeds() == {("", None)}
    assert speeds(rpm=1200) == {("", 1200)}
    named = {"condition": "speed_profile", "conditions": {"increasing": "up"}}
    assert speeds(**named, rpm={"up": 900}) >= {("up", 900), ("decreasing", None)}
