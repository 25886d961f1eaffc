import html
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn import metrics

from jaxfault.common.errors import InputError
from jaxfault.report.figures.fits import roc_curve
from jaxfault.report.figures.scores import confusion
from jaxfault.report.formats.page import write_page
from jaxfault.report.outline import outline
from jaxfault.report.rendering import render_report as report
from jaxfault.report.study import studies
from tests.report.made_up_runs import drawn_texts, made_up_run, method, part, task, transfers

AWKWARD = ["<b>50%_&", "[bold]x[/]", "$x$", "a|b", r"_\q{~^}#--`*", ":smile:"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    tasks = [task("$x$", "a|b", name) for name in AWKWARD]
    one = part({AWKWARD[0]: method(2)}, tasks, title=" ".join(AWKWARD))
    return made_up_run(tmp_path_factory.mktemp("run"), one, classes=AWKWARD)


def test_the_terminal_shows_text_as_typed(awkward):
    lines = report([awkward.path]).splitlines()
    assert lines[0] == " ".join(AWKWARD)
    assert set(AWKWARD) <= {line.split()[0] for line in lines if line.strip()}


def test_no_cell_is_lost_at_80_columns(tmp_path):
    methods = {f"spectrum-knn[scaling=per-bin,k={k}]": method(2, adapts=True) for k in range(5)}
    run = made_up_run(tmp_path, part(methods, transfers(["slow", "medium", "fast"])))
    text = report([run])
    assert max(map(len, text.splitlines())) <= 80
    tables = [table for section, _ in outline([run]) for table in section.tables]
    assert all(cell in text for table in tables for row in table.rows for cell in row)


def test_markdown_shows_text_as_typed(awkward):
    rendered = MarkdownIt().enable("table").render(report([awkward], "markdown"))
    cells = re.findall(r"<td[^>]*>([^<]*)</td>", rendered)
    assert set(AWKWARD) <= set(map(html.unescape, cells))


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
def test_latex_compiles_and_shows_text_as_typed(awkward, tmp_path):
    (tmp_path / "r.tex").write_text(report([awkward], "latex"), "utf-8")
    for command in ["pdflatex", "-halt-on-error", "r.tex"], ["pdftotext", "-layout", "r.pdf"]:
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert set(AWKWARD) <= set((tmp_path / "r.txt").read_text("utf-8").split())
    assert b"Overfull" not in (tmp_path / "r.log").read_bytes()


def test_the_page_of_a_committed_run_stands_alone(awkward, tmp_path):
    write_page([awkward], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>" not in page
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert set(AWKWARD) <= set(map(html.unescape, re.findall(r'"row">(.*?)</th>', page)))
    assert set(AWKWARD) <= drawn_texts(page)
    kinds = ["confusion-b-50", "loss-b-50", "seeds-accuracy", "transfer-b-50"]
    saved = sorted(file.name for file in tmp_path.glob("figures/*.pdf"))
    assert saved == [*(f"rig-{kind}.pdf" for kind in kinds), "throughput.pdf"]


def test_an_open_set_with_all_its_files(tmp_path):
    one = part({"a": method(1)}, [task("A", "A", "hide", hidden="inner")], protocol="open-set")
    run, rng = made_up_run(tmp_path, one), np.random.default_rng(0)
    common = {"part": "rig", "method": "a", "label": ["inner", "_normal"] * 10}
    files = {
        f"predictions/{0:020}": {"task": "hide", "seed": 0, "novelty": [1.0, -1.0] * 10},
        f"embeddings/{0:020}": {
            "condition": "$x$",
            "trained_on": False,
            "point": list(rng.normal(size=(20, 3))),
        },
        "examples": {"machine": "Rig", "sample_rate": 100.0, "signal": list(np.zeros((20, 64)))},
    }
    for name, columns in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame(common | columns).to_parquet(tmp_path / f"{name}.parquet")
    texts = drawn_texts(report([run], "html"))
    assert {"inner (1.000)", "unknown", "By condition", "Test $x$", "_normal", "Time (ms)"} <= texts

    windows = confusion(next(studies(run)), "a")
    scores = run.scores.set_index("metric").value
    assert np.trace(windows) / windows.to_numpy().sum() == pytest.approx(scores.accuracy)
    unknown = windows.loc["unknown"]
    assert unknown["unknown"] / unknown.sum() == pytest.approx(scores.unknown_accuracy)


def test_the_roc_curve_has_scikit_learns_area():
    scores = np.random.default_rng(0).normal([[0], [1]], size=(2, 3000)).round(1)
    expected = metrics.roc_auc_score(np.repeat([0, 1], 3000), scores.ravel())
    assert metrics.auc(*roc_curve(*scores)) / 1e4 == pytest.approx(expected, abs=1e-3)


def test_tables_need_no_heavy_library(awkward):
    code = "import sys, jaxfault; jaxfault.render_report(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, awkward.path], text=True).split()
    assert not {"jax", "matplotlib", "sklearn", "scipy.stats"} & set(loaded)


def test_a_misspelt_format_is_refused(awkward):
    with pytest.raises(InputError, match="latex"):
        report([awkward], "latx")
