"""What goes into a paper: its table, of one run or several, and its references."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from scipy import stats

from jaxfault.common.errors import InputError
from jaxfault.methods.references import PAPERS
from jaxfault.report.formats.bibtex import DATASETS, SUITES, entries, library
from jaxfault.report.rendering import render_report as report
from tests.report.made_up_runs import made_up_run, method, part, task, transfers

ROOT = Path(__file__).parents[2]
needs_latex = pytest.mark.skipif(
    not shutil.which("pdftotext")
    or not shutil.which("kpsewhich")
    or subprocess.run(["kpsewhich", "IEEEtran.cls", "ptmr7t.tfm"], capture_output=True).returncode,
    reason="needs LaTeX with IEEEtran and Times, and Poppler",
)


def rows_of(latex):
    rows = [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if " & " in line]
    return {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[1:]}


def by_seed(run, name, query="seed >= 0"):
    scores = run.scores.query(f"metric == 'accuracy' and {query}")
    return 100 * scores[scores.method == name].groupby("seed").value.mean()


def compiled(folder, body):
    """The text of an IEEE paper that loads no package."""
    paper = rf"\documentclass[journal]{{IEEEtran}}\begin{{document}}A.{body}\end{{document}}"
    (folder / "p.tex").write_text(paper, "utf-8")
    for command in ["pdflatex", "-halt-on-error", "p.tex"], ["pdftotext", "-layout", "p.pdf"]:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    assert not re.search(rb"Overfull|too large", (folder / "p.log").read_bytes())
    return (folder / "p.txt").read_text("utf-8")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Two runs of one suite. `both` differs between them, and `same` does not."""
    root, paper = tmp_path_factory.mktemp("runs"), {"accuracy": {"both": {"A->B": 0.999}}}
    same = {"same": method(seeded=False)}
    one = part({"a": method(), "both": method()} | same, transfers("AB"), published=paper)
    two = part({"both": method(), "b": method(4)} | same, transfers("AB"), published=paper)
    return [made_up_run(root / n, p, recordings=1) for n, p in (("one", one), ("two", two))]


def test_the_table_has_means_with_spreads_and_the_best_in_bold(folders):
    run = folders[0]
    latex = report(run, "latex", table="accuracy")
    assert "documentclass" not in latex
    assert r"\label{tab:rig-accuracy}" in latex
    rows, column = rows_of(latex), r"A$\rightarrow$B"
    scores = {name: by_seed(run, name, "task == 'A->B'") for name in run.methods}
    best = max(scores, key=lambda name: scores[name].mean())
    for name, own in scores.items():
        cell = f"{own.mean():.2f}" + rf"\textpm{{}}{own.std():.2f}" * (name != "same")
        assert rows[name][column] == (rf"\textbf{{{cell}}}" if name == best else cell)
    assert rows[r"\quad\textit{published}"][column] == r"\textit{99.90}"


def test_folders_merge_with_paired_differences(folders):
    one, two = folders
    names = ["a", "both[run=one]", "same", "both[run=two]", "b"]
    text = report(folders, "markdown", table="accuracy").replace("\\", "")
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("|")]
    assert [row[0] for row in rows[2:] if row[0] != "*published*"] == names
    assert text.count("*published*") == 2
    gaps = (by_seed(two, "b") - by_seed(one, "a")).dropna()
    low, high = stats.ttest_1samp(gaps, 0).confidence_interval()
    assert rows[-1][-1].replace("−", "-") == f"{gaps.mean():+.2f}±{(high - low) / 2:.2f} ‡"
    assert f"{by_seed(two, 'both').mean():.2f}" in rows[-3][-2]
    assert report(folders).count("(%) by method") == 1


def test_methods_can_be_chosen_and_ordered(folders):
    latex = report(folders, "latex", table="accuracy", methods=["b", "a"])
    assert list(rows_of(latex)) == ["b", "a"]
    assert "less that of b," in latex


def test_verdicts_by_another_rule_are_left_out(tmp_path):
    runs = [made_up_run(tmp_path / n, part({n: method(1)}, recording_rule=n)) for n in "ab"]
    for metric, is_blank in ("accuracy", False), ("recording_accuracy", True):
        rows = rows_of(report(runs, "latex", table=metric))
        assert (rows["b"]["Mean"] == r"\textendash{}") == is_blank


@pytest.mark.parametrize("what", ["data", "tasks", "protocols"])
def test_runs_that_cannot_be_paired_stay_apart(tmp_path, what):
    def suite(name, share):
        return part({name: method(1)}, transfers("AB"), resolved={"protocol": {"share": share}})

    other = suite("b", 0.5 if what == "protocols" else 0.7)
    other.data[0].sha256 += "1" * (what == "data")
    other.tasks[0].target += "1" * (what == "tasks")
    runs = [made_up_run(tmp_path / "a", suite("a", 0.7)), made_up_run(tmp_path / "b", other)]
    with pytest.raises(InputError, match=f"their {what} differ"):
        report(runs, "latex", table="accuracy")
    assert "Difference in points" not in report(runs)


def test_a_run_of_some_tasks_is_compared_on_those_alone(tmp_path):
    few = made_up_run(tmp_path / "few", part({"mine": method()}, [task("A", "C")]))
    whole = made_up_run(tmp_path / "whole", part({"a": method()}))
    every, shared = report([few, whole], "latex", table="accuracy").split(r"\end{table")[:2]
    assert list(rows_of(every)) == ["a"]
    gap = by_seed(whole, "a", "task == 'A->C'").mean() - by_seed(few, "mine").mean()
    assert f"{abs(gap):.2f}" in rows_of(shared)["a"][r"$\Delta$"]


def test_an_oracle_is_never_the_best(tmp_path):
    def flattered(fits):
        for fit in (fit for fit in fits if "oracle" in fit.method):
            fit.scores["A->B"]["accuracy"] = 1.0
        return fits

    one = part({name: method(1) for name in ("a", "b", "a[oracle]")}, [task("A", "B")])
    text = report(made_up_run(tmp_path, one, edit=flattered), "markdown", table="accuracy")
    assert "| 100.00 |" in text
    assert "**" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"table": "acuracy"}, "Did you mean 'accuracy'"),
        ({"table": "accuracy", "format": "html"}, "--table needs"),
        ({"table": "accuracy", "format": "latex", "width": float("nan")}, "millimetres"),
        ({"methods": ["bth"]}, "Did you mean 'both'"),
        ({"methods": []}, "No method"),
        ({"task": "A->B"}, "need --format html"),
        ({"task": "A->Z", "format": "html"}, "Unknown task"),
    ],
)
def test_bad_options_are_refused(folders, options, words):
    with pytest.raises(InputError, match=words):
        report(folders[0], **options)


@needs_latex
def test_tables_compile_and_fit_an_ieee_page(tmp_path):
    awkward = ['<b>"50%_&', "[x]$y$", r"\q{~^}#--`*|"]
    shapes = [
        ([f"mk-mmd{n}[network=wdcnn]" for n in range(12)], transfers(["C0", "C1", "C2", "C3"])),
        ([f"a[learning_rate=0.{n},network=wdcnn,objective=mk-mmd]" for n in range(60)], None),
        (awkward, [task("A", "B", name) for name in awkward]),
        (["a", "b"], [task("A", "B")]),
    ]
    body = ""
    for number, (names, tasks) in enumerate(shapes):
        tasks = tasks or [task("A", "B")]
        paper = {"accuracy": {name: {t.name: 1.0 for t in tasks} for name in names[:7]}}
        one = part({name: method(2) for name in names}, tasks, published=paper)
        run = made_up_run(tmp_path / str(number), one, recordings=1)
        body += report(run, "latex", table="accuracy")
    assert r"\begin{table}" in body
    text = compiled(tmp_path, body)
    assert all(words in text for words in ("C3→C2", "mk-mmd11[network=wdcnn]", "0.59,", "[x]$y$"))


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    own = "@misc{mine,\n  title = {Mine},\n}\n@misc{earlier, title = {Earlier}}"
    methods = {
        "dann[network=wdcnn]": method(1, settings={"network": "wdcnn", "objective": "dann"}),
        "me@home": method(1, settings={"objective": "coral"}, bibtex=own),
    }
    sets = {"data": [{"dataset": "cwru"}, {"dataset": "other_set"}, {"dataset": "paderborn"}]}
    one = part(methods, transfers("AB"), name="cwru-10", resolved=sets)
    one.data += [one.data[0].model_copy(update={"credit": c}) for c in ("50% {of_it", "")]
    return report(made_up_run(tmp_path_factory.mktemp("run"), one), "bibtex")


def test_bibtex_cites_what_ran_and_nothing_else(references):
    methods = {"ganin2016dann", "zhang2017wdcnn", "sun2016coral", "mine", "earlier"}
    data = {"zhao2021udtl", "cwru", "smith2015cwru", "other-set"}  # the third set is simulated
    assert set(entries(references)) == {"jaxfault"} | methods | data


def test_every_key_has_its_entry_and_every_entry_a_use():
    keys = {key for table in (PAPERS, DATASETS, SUITES) for each in table.values() for key in each}
    assert keys == set(library())


@needs_latex
def test_every_reference_compiles(references, tmp_path):
    rest = [text for key, text in library().items() if key not in entries(references)]
    (tmp_path / "r.bib").write_text("\n".join([references, *rest]), "utf-8")
    body = r"\nocite{*}\bibliographystyle{IEEEtran}\bibliography{r}"
    compiled(tmp_path, body)
    subprocess.run(["bibtex", "p"], cwd=tmp_path, check=True, capture_output=True)
    text = compiled(tmp_path, body)
    assert "50% (of" in text
    assert f"[{len(entries(references)) + len(rest)}]" in text


def test_the_citation_file_agrees_with_the_package():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert all(citation[key] == project[key] for key in ("version", "license"))
