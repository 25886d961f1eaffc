"""The script that takes the GPU figures, with steps that stand in for the real ones."""

import json
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from jaxfault.data.public import load_public
from jaxfault.suites.loading import load_suite
from tests import stand_ins

SCRIPTS = Path(__file__).parents[1] / "scripts" / "gpu-figures"
STAGES = """
from collections import namedtuple
Step = namedtuple("Step", "name function arguments needs", defaults=[{}, ()])
def stages(rehearsal):
    return {
        "first": [Step("a", "sound"), Step("b", "broken"), Step("c", "sound", {}, ["no_such"])],
        "second": [Step("d", "endless"), Step("e", "sound")],
    }
"""
STEPS = """
import pathlib, sys, time, packed
if sys.argv[1] == "endless":
    time.sleep(60)
assert sys.argv[1] == "sound" or pathlib.Path(__file__).with_name("mended").exists(), "it broke"
pathlib.Path("kept").mkdir()
pathlib.Path("kept/scores.csv").touch()
pathlib.Path("figures.json").write_text('{"at": %r}' % time.time())
"""


@pytest.fixture(scope="module")
def pack():
    return runpy.run_path(str(SCRIPTS / "pack.py"))


def test_steps_are_saved_skipped_stopped_and_resumed(tmp_path):
    shutil.copy(SCRIPTS / "take.py", tmp_path)
    (tmp_path / "stages.py").write_text(STAGES)
    (tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels" / "packed.whl", "w") as wheel:
        wheel.writestr("packed.py", "")

    def take(*arguments):
        command = [sys.executable, "take.py", "out", *arguments]
        answer = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return answer, json.loads((tmp_path / "out" / "figures.json").read_text())["stages"]

    answer, before = take("first")
    assert "Failed: first: b." in answer.stderr
    assert "it broke" in answer.stdout
    assert "it broke" in (tmp_path / "out" / "log.txt").read_text()
    assert before["first"]["c"] == {"skipped": "no_such is not installed"}
    late = take("--seconds", "0.3", "second")[1]["second"]
    assert late == {name: {"failed": "the stage ran out of time"} for name in "de"}
    (tmp_path / "mended").touch()
    answer, after = take("first")
    assert answer.returncode == 0
    assert after["first"]["a"] == before["first"]["a"]
    with zipfile.ZipFile(tmp_path / "out" / "files.zip") as kept:
        assert kept.namelist() == ["first/a/scores.csv", "first/b/scores.csv"]
    assert "cannot share a folder" in take("--rehearse")[0].stderr


def test_only_what_is_absent_or_too_old_there_is_packed(pack, tmp_path):
    needs = ["Absent", "old>=2", "new_one>=2", "bare>=2", "x; extra == 'y'"]
    needs += ["backport; python_version < '3.12'", "colours; sys_platform == 'win32'"]
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel:
        wheel.writestr("a.dist-info/METADATA", "".join(f"Requires-Dist: {n}\n" for n in needs))
    there = pack["installed_there"]("old==1.9\nNew-One==2.1+cu130\nbare\n")
    unmet = pack["unmet"](tmp_path / "a.whl", there, "3.12")
    assert [each.name for each in unmet] == ["Absent", "old"]


def test_the_packed_data_gives_the_suite_the_same_recordings(pack, tmp_path):
    stand_ins.cwru_listing(tmp_path / "whole")
    pack["gather_data"](tmp_path / "packed", tmp_path / "whole")
    [spec] = load_suite("cwru").file.data
    (credit, whole), (same, packed) = (
        load_public(spec, tmp_path / name, pytest.fail) for name in ("whole", "packed")
    )
    assert credit == same
    for one, other in zip(whole, packed, strict=True):
        assert (one.name, one.label, one.condition) == (other.name, other.label, other.condition)
        np.testing.assert_array_equal(one.signal, other.signal)
