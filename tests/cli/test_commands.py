"""The installed command, as a user gives it."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.manifests import signal_of
from tests.manual import DOCS, commands_on

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "tests" / "fixtures" / "format-1.model"


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_load_no_numerical_library(argument):
    command = [sys.executable, "-X", "importtime", "-m", "jaxfault", argument]
    answer = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ("mlcae-knn" if argument == "list" else "predict") in answer.stdout
    assert not re.search(r"\| +(numpy|jax|pandas)$", answer.stderr, re.MULTILINE)


def test_bad_input_exits_2_with_one_message(jaxfault):
    status, results, messages = jaxfault("run", "dmeo")
    assert (status, results, messages.count("\n")) == (2, "", 1)
    assert "Did you mean 'demo'?" in messages
    assert "need --slurm" in jaxfault("run", "demo", "--gpus", 1)[2]
    assert "holds no finished run" in jaxfault("report", ".")[2]
    assert "Did you mean 'train'?" in jaxfault("profile", "trian")[2]


def test_data_list_says_what_each_set_suits_and_get_refuses_one_without_labels(
    jaxfault, monkeypatch
):
    rows = {
        line.split()[0]: line.split()[1:]
        for line in jaxfault("data", "list")[1].splitlines()
        if line
    }
    assert rows["cwru"] == ["G", "C", "B", "O", "load", "0.69"]
    assert rows["tecnalia_bearing"][:-1] == ["G", "C", "operating_condition", "rpm"]
    assert rows["paderborn_rtf"][:-1] == ["no", "fault", "labels"]
    monkeypatch.setattr("jaxfault.get_dataset", lambda *_: pytest.fail("it began to download"))
    status, _, message = jaxfault("data", "get", "paderborn_rtf")
    assert status == 2
    assert "no fault labels" in message


def test_run_prints_its_leading_table_and_report_prints_the_rest(jaxfault):
    status, table, messages = jaxfault("run", "demo", "--methods", "level-only[k=3,window=512]")
    assert status == 0
    assert "SIMULATED" in table
    assert "runs/demo" in messages
    assert {row["method"] for row in rows_of("runs/demo/scores.csv")} == {
        "level-only[k=3,window=512]"
    }
    assert Path("runs/demo/report.html").stat().st_size > 10_000
    assert len((table + messages).splitlines()) <= 30  # one method gives the longest table
    whole = jaxfault("report", "runs/demo")[1]
    rows = [line for line in table.splitlines() if "->" in line]
    assert len(rows) == 12
    assert all(row in whole for row in rows)
    assert "Time by stage" in whole
    assert "Time by stage" not in table
    assert "needs --format latex" in jaxfault("report", "runs/demo", "--width", 90)[2]
    paper = jaxfault("report", "runs/demo", "--format", "latex", "--table", "accuracy")[1]
    assert r"\label{tab:demo-accuracy}" in paper
    assert r"\toprule" in jaxfault("report", "runs/demo", "--format", "latex")[1]


def test_one_bad_file_spoils_no_other_and_users_files_are_safe(jaxfault):
    np.save("=inner.npy", signal_of("inner", seed=77))
    np.save("short.npy", signal_of("inner")[:100])
    Path("mine.csv").write_text("path,sample_rate\nabsent.npy,12000\n=inner.npy,12000\n")
    inputs = "short.npy", "mine.csv", "--sample-rate", 12_000
    status, _, messages = jaxfault(
        "predict", MODEL, *inputs, "--out", "v.csv", "--windows", "w.csv"
    )
    assert (status, messages.count("Error: ")) == (2, 2)
    (row,) = rows_of("v.csv")
    assert list(row)[:3] == ["path", "prediction", "confidence"]
    assert (row["path"], row["prediction"]) == ("'=inner.npy", "inner")
    assert len(rows_of("w.csv")) == int(row["windows"])
    assert "exists already" in jaxfault("predict", MODEL, *inputs, "--out", "mine.csv")[2]
    assert "exists already" in jaxfault("fit", "demo", "--out", "mine.csv")[2]
    assert len(rows_of("mine.csv")) == 2


def test_inspect_prints_json_and_asks_for_a_rate_it_cannot_know(jaxfault):
    np.save("signal.npy", np.float32([3, -3] * 50))
    status, text, messages = jaxfault("inspect", "signal.npy", "--json")
    found = json.loads(text)
    assert (status, found["sample_rate"], found["channels"][0]["rms"]) == (0, None, 3)
    assert "--sample-rate" in messages


def test_the_worked_example_runs_as_written(jaxfault):
    subprocess.run([sys.executable, DOCS / "examples" / "make_pump.py"], check=True)
    commands = commands_on("your-data.md")
    assert len(commands) >= 6
    for _, *arguments in commands:
        status, _, messages = jaxfault(*arguments)
        assert status == 0, messages
    assert [row["prediction"] for row in rows_of("verdicts.csv")] == ["normal", "outer", "unknown"]
    assert [row["prediction"] for row in rows_of("after.csv")] == ["rolling_element"]
    assert len(list(Path("evidence").glob("*.png"))) == 1
    life = rows_of("life.csv")  # weeks 13 to 30, of which 19 is the first with a flaw
    assert [row["prediction"] for row in life[:6] + life[10:]] == 6 * ["normal"] + 8 * ["unknown"]
    assert float(life[0]["novelty"]) < 0 < float(life[10]["novelty"]) < float(life[-1]["novelty"])
    assert Path("life.png").stat().st_size > 10_000


def test_predict_replaces_the_first_releases_verdicts_and_adds_its_columns_last(jaxfault):
    np.save("a.npy", signal_of("inner"))
    headers = {
        "v.csv": "path,prediction,confidence,share,windows,channel",
        "w.csv": "path,prediction,confidence,seconds,channel",
    }
    for name, header in headers.items():
        Path(name).write_text(f"{header}\n")
    files = "--out", "v.csv", "--windows", "w.csv"
    assert jaxfault("predict", MODEL, "a.npy", "--sample-rate", 12_000, *files)[0] == 0
    for name, header in headers.items():
        assert Path(name).read_text().startswith(f"{header},reason,novelty")


def test_predict_replaces_no_picture_unasked(jaxfault):
    np.save("a.npy", signal_of("inner"))
    facts = "--sample-rate", 12_000, "--rpm", 1800, "--bpfi", 5.4152, "--bpfo", 3.5848
    for picture, option in ("1-a.png", ("--evidence", ".")), ("p.png", ("--plot", "p.png")):
        Path(picture).write_text("mine")
        status, _, messages = jaxfault("predict", MODEL, "a.npy", *facts, *option)
        assert (status, Path(picture).read_text()) == (2, "mine")
        assert "exists already" in messages
        assert jaxfault("predict", MODEL, "a.npy", *facts, *option, "--overwrite")[0] == 0
        assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_when_every_input_fails_the_earlier_verdicts_are_set_aside_and_kept(jaxfault):
    np.save("a.npy", signal_of("inner"))
    options = "--sample-rate", 12_000, "--out", "v.csv"
    jaxfault("predict", MODEL, "a.npy", *options)
    earlier = Path("v.csv").read_bytes()
    Path("v.earlier-1.csv").write_text("mine")
    status, _, messages = jaxfault("predict", MODEL, "absent.npy", *options)
    assert (status, Path("v.csv").exists()) == (2, False)
    assert "v.earlier-2.csv" in messages
    assert Path("v.earlier-2.csv").read_bytes() == earlier
    assert Path("v.earlier-1.csv").read_text() == "mine"
