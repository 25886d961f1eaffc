"""docs/walkthrough.md, with its own file and commands."""

import re
from pathlib import Path

import pytest

from jaxfault import InputError, check_method, load_run
from jaxfault.running import benchmark
from tests.manual import code_on, commands_on

PAGE = "walkthrough.md"
SHORTER = "--epochs", 2, "--seeds", 1, "--only", "S0->S3"  # these overrule the page's


def test_the_walkthrough_leads_to_a_table_of_the_runs_scores(jaxfault, monkeypatch):
    # Drawing three pages would take most of the time, and the report has tests of its own.
    monkeypatch.setattr(benchmark, "write_page", lambda *_: None)
    Path("steady.py").write_text(code_on(PAGE, "python"))
    check, *commands = commands_on(PAGE)
    assert check[:2] == ["python", "-c"]
    exec(check[2], {})
    for program, *arguments in commands:
        assert program == "jaxfault"
        if arguments[0] == "run":
            status, _, messages = jaxfault(*arguments, *SHORTER)
        else:
            *arguments, redirect, file = arguments
            assert redirect == ">"
            status, results, messages = jaxfault(*arguments)
            Path(file).write_text(results)
        assert status == 0, messages

    assert {"cross-entropy", "drift"} <= set(load_run("runs/first").losses.term)
    table = Path("accuracy.tex").read_text()
    assert "SIMULATED" in table
    accuracy = load_run("runs/paper").scores.query("metric == 'accuracy'").set_index("method").value
    for method in "steady[tuned]", "steady[steadiness=0.0]", "svm[tuned]", "forest[tuned]":
        name = method.replace("[", "{[}").replace("]", "{]}")
        (row,) = (line for line in table.splitlines() if line.startswith(f"{name} &"))
        assert f"{100 * accuracy[method]:.2f}" in row
    names = dict(re.findall(r"\\(ref|cite)\{(.*?)\}", code_on(PAGE, "latex")))
    assert rf"\label{{{names['ref']}}}" in table
    assert f"{{{names['cite']}," in Path("jaxfault.bib").read_text()


def test_the_check_finds_the_mistake_that_the_walkthrough_names(tmp_path):
    careless = code_on(PAGE, "python").replace("(drift * batch.weights).sum()", "drift.mean()")
    (tmp_path / "steady.py").write_text(careless)
    with pytest.raises(InputError, match="padding changes what it learns"):
        check_method(tmp_path / "steady.py")


def test_the_readmes_network_is_a_sound_method(tmp_path):
    (tmp_path / "mine.py").write_text(code_on("../README.md", "python"))
    assert check_method(tmp_path / "mine.py") is None
