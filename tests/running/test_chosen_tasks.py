"""Some of a suite's tasks, tasks that a suite names, and label budgets."""

from unittest.mock import patch

import numpy as np
import pytest
from typer.testing import CliRunner

import jaxfault
from jaxfault import InputError
from jaxfault.cli import app
from jaxfault.methods.lookup import built_in
from jaxfault.protocols.task import Split
from jaxfault.report.outline import outline
from jaxfault.running.planning.corpus import digest
from jaxfault.running.planning.experiment import method_digest
from jaxfault.running.planning.preparation import prepare
from jaxfault.running.request import Request
from tests.manifests import write_manifest
from tests.report.made_up_runs import table_of

pytestmark = pytest.mark.usefixtures("in_process")

TASK = "S1700->S1800"


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("rig"), speeds=(1700, 1750, 1800))


def run(suite, out, methods="level-only", seeds=1, **more):
    return jaxfault.run(suite, methods=methods, seeds=seeds, out=out, page=False, **more)


def suite_with(manifest, protocol):
    path = manifest.with_name("suite.toml")
    path.write_text(f'[[data]]\nmanifest = "manifest.csv"\n[protocol]\n{protocol}')
    return path


def test_one_task_shares_its_fit_with_the_full_run(manifest, tmp_path):
    one = run(manifest, tmp_path / "run", only=TASK)
    scores = one.scores
    assert set(scores.task) == set(one.counts.task) == {TASK}
    assert "Of the suite's 6 tasks, 1 ran" in table_of(one, "Accuracy")[0].caption
    full = run(manifest, one.path)
    assert [call.fits_trained for call in full.record.invocations] == [1, 2]
    direct = run(manifest, tmp_path / "direct")
    assert full.scores.equals(direct.scores)
    assert full.record.parts == direct.record.parts
    assert scores.equals(direct.scores.query("task == @TASK").reset_index(drop=True))
    assert run(manifest, one.path, only="*->S1750").scores.equals(direct.scores)


def test_methods_are_compared_only_on_the_tasks_that_they_share(manifest, tmp_path):
    run(manifest, tmp_path)
    result = run(manifest, tmp_path, ["level-only", "level-only[k=1]"], seeds=2, only=TASK)
    assert len(result.scores.query("metric == 'accuracy'")) == 6 + 1 + 2
    whole, some = [study for _, study in outline([result])][:2]
    assert (whole.methods, len(whole.tasks)) == (["level-only"], 6)
    assert (len(some.methods), [task.name for task in some.tasks]) == (2, [TASK])
    assert [study.part.methods["level-only"].seeds for study in (whole, some)] == [1, 2]
    assert "§" not in jaxfault.render_report(result)


def test_an_adapting_method_is_fitted_for_the_chosen_targets_alone(manifest):
    suite = suite_with(manifest, 'kind = "condition-transfer"\nsnr_db = [0]')
    prepared = prepare(Request(suite, methods="cnn-mmd", seeds=1, only=[TASK, "S1750->*"]))
    assert len(prepared.plan.fits) == 3
    assert f"{TASK} at 0 dB" in prepared.tasks


def test_only_reaches_into_included_suites(manifest, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.toml").write_text(f"[[data]]\nmanifest = '{manifest}'")
    (both := tmp_path / "both.toml").write_text('include = ["a.toml", "b.toml"]')
    for only, parts in (f"b/{TASK}", "b"), (TASK, "ab"):
        result = run(both, tmp_path / "run", only=only)
        assert [part.name for part in result.record.parts] == list(parts)
        assert set(result.scores.task) == {f"{part}/{TASK}" for part in parts}


def test_the_command_takes_lists(manifest):
    options = f"--only {TASK},S1750->* --labels 1,2 --seeds 1 --keep-models".split()
    with patch("jaxfault.run", side_effect=InputError) as called:
        CliRunner().invoke(app, ["run", str(manifest), *options])
    asked = {key: called.call_args.kwargs[key] for key in ("only", "labels", "keep_models")}
    prepared = prepare(Request(manifest, methods="level-only", **asked))
    assert len(prepared.tasks) == 3 * 3
    assert all(fit.model_facts for fit in prepared.plan.fits)


def test_a_split_without_a_budget_keeps_the_text_that_saved_fits_are_keyed_by():
    spans = "(Span(recording=0, start=0.0, stop=1.0),)"
    before = f"Split(spans={spans}, balanced=False, few=None, lottery=None, snr_db=None)"
    assert repr(Split.whole([0])) == before


@pytest.mark.parametrize(("objective", "is_reused"), [("irm", False), ("coral", True)])
def test_a_revised_part_alone_changes_the_key_of_saved_fits(objective, is_reused):
    method = built_in("cnn")(objective=objective)
    before = digest("cnn", str(method.version), sorted(method.settings().items()))
    assert (method_digest(method) == before) == is_reused


def test_a_suite_names_its_sources_and_targets(manifest):
    both = '{source = ["S1700", "S1750"], target = "S1800"}'
    back = '{source = "S1800", target = "S1700", name = "back"}'
    suite = suite_with(manifest, f'kind = "named-transfer"\ntransfers = [{both}, {back}]')
    (experiment,) = prepare(Request(suite, methods="level-only")).experiments
    conditions = np.array([recording.condition for recording in experiment.corpus.recordings])
    assert {
        task.name: [sorted(set(conditions[side.recordings])) for side in (task.train, task.test)]
        for task in experiment.tasks
    } == {"S1700+S1750->S1800": [["S1700", "S1750"], ["S1800"]], "back": [["S1800"], ["S1700"]]}


@pytest.mark.parametrize("side", ["source", "target"])
@pytest.mark.parametrize("protocol", ["unseen-condition", "time-split", "grouped"])
def test_a_budget_gives_so_many_windows_and_none_touches_a_tested_one(manifest, protocol, side):
    suite = suite_with(manifest, f'kind = "{protocol}"\nbalanced = true')
    method = "level-only[window=256,hop=64]"
    asked = Request(suite, methods=method, seeds=1, labels=[4, 1], labels_from=side)
    tests = [(fit, *test) for fit in prepare(asked).plan.fits for test in fit.tests]
    whole = {task.name: fit.train for fit, task, _ in tests if not task.labels}
    tested_by_task = {}
    for fit, task, tested in filter(lambda test: test[1].labels, tests):
        source = whole[task.origin].rows if side == "target" else []
        assert set(source) <= set(fit.train.rows)
        given = fit.train[~np.isin(fit.train.rows, source)]
        labels = [fit.recordings[index][1] for index in given.recording]
        assert [labels.count(label) for label in fit.classes] == [task.labels[1]] * 3
        same = fit.train.recording[:, None] == tested.recording
        assert (np.abs(fit.train.start[:, None] - tested.start)[same] >= 256).all()
        assert tested_by_task.setdefault(task.origin, tested) is tested
    assert tested_by_task.keys() == whole.keys()


@pytest.mark.parametrize(("side", "steps"), [("source", "1 4 all"), ("target", "0 1 4")])
def test_a_budget_has_its_own_table_and_stays_out_of_the_others(manifest, tmp_path, side, steps):
    result = run(manifest, tmp_path, labels=[1, 4], labels_from=side, only=TASK)
    accuracy = result.scores.query("metric == 'accuracy'").set_index("task").value
    table, cells = table_of(result, "Accuracy (%) against labelled")
    assert list(cells.index) == steps.split()
    assert cells.loc["4", "level-only"] == f"{100 * accuracy[f'{TASK} with 4 {side} labels']:.2f}"
    assert ("share: recordings" in table.caption) == (side == "target")
    assert list(table_of(result, "Accuracy (%) of")[1].index) == [TASK, "Mean"]


@pytest.mark.parametrize(
    ("protocol", "asked", "refusal"),
    [
        ("condition-transfer", {"only": "S1700-"}, "Put the name in quotes"),
        ("condition-transfer", {"only": []}, "names no task"),
        ("condition-transfer", {"labels": [12]}, "it has only 11"),
        ("condition-transfer", {"labels": [0]}, "greater than 0"),
        ("condition-transfer", {"labels_from": "target"}, "needs labels"),
        ("open-set", {"labels": [1], "labels_from": "target"}, "hidden class"),
        ("self-learning", {"labels": [1]}, "with `examples`"),
        ('{source = "S1700", target = "S1"}', {}, "Unknown condition 'S1'"),
        ('{source = ["S1700", "S1750"], target = "S1700"}', {}, "both a source and a target"),
    ],
)
def test_refusals(manifest, protocol, asked, refusal):
    named = f'kind = "named-transfer"\ntransfers = [{protocol}]'
    suite = suite_with(manifest, named if "{" in protocol else f'kind = "{protocol}"')
    with pytest.raises(InputError, match=refusal):
        prepare(Request(suite, methods="level-only", **asked))
