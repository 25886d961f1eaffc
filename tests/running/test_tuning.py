"""Choosing among variants, and when to stop, without a test label."""

import numpy as np
import pandas as pd
import pytest

import jaxfault
from jaxfault import InputError
from jaxfault.methods.presets import LevelOnly
from jaxfault.running.planning.preparation import prepare
from jaxfault.running.request import Request
from tests.manifests import read_rows, save_rows, write_manifest
from tests.report.made_up_runs import table_of

pytestmark = pytest.mark.usefixtures("in_process")


class Turning(jaxfault.Method):
    """The nearest class mean of the spectrum, with its answers moved on by `turn` classes."""

    name = "turning"
    rejector: str = "majority"
    turn: int = 0
    sureness: float = 10

    def fit(self, training):
        spectra, labels = np.asarray(training.features), training.labels
        return training.fitted(
            {"means": np.array([spectra[labels == c].mean(0) for c in range(3)])}
        )

    def embed(self, fitted, features):
        return np.linalg.norm(np.asarray(features)[:, None] - fitted.weights["means"], axis=2)

    def classify(self, fitted, embedding):
        nearest = np.eye(3)[(embedding.argmin(axis=1) + self.turn) % 3]
        return jaxfault.Scores(self.sureness * nearest)


TURNS = [Turning(turn=turn) for turn in (2, 0, 1)]


@pytest.fixture
def manifest(tmp_path):
    return write_manifest(tmp_path / "rig")


def run(suite, out, methods=TURNS, seeds=1, **more):
    return jaxfault.run(suite, methods=methods, seeds=seeds, out=out, page=False, **more)


def chosen(result, method):
    return result.choices.query("method == @method").set_index("task").variant.to_dict()


def scores_of(result, method):
    return result.scores.query("method == @method").drop(columns="method").reset_index(drop=True)


@pytest.mark.parametrize(
    "protocol", ["", '[protocol]\nkind = "condition-transfer"\nvalidation = true']
)
def test_shuffling_test_labels_changes_no_choice_but_the_oracles(manifest, tmp_path, protocol):
    suite, task = manifest.with_name("suite.toml"), "S1750->S1800"
    suite.write_text(f'tune = true\n[[data]]\nmanifest = "manifest.csv"\n{protocol}')
    first = run(suite, tmp_path / "first", only=task)
    rows, after = read_rows(manifest), {"inner": "normal", "normal": "outer", "outer": "inner"}
    save_rows(manifest, rows[:3] + [row | {"label": after[row["label"]]} for row in rows[3:]])
    shuffled = run(suite, tmp_path / "shuffled", only=task)

    honest = [each.choices.query("method == 'turning[tuned]'") for each in (first, shuffled)]
    pd.testing.assert_frame_equal(*honest)
    assert chosen(first, "turning[tuned]") == {task: "turning[turn=0]"}
    assert chosen(first, "turning[oracle]") == {task: "turning[turn=0]"}
    assert chosen(shuffled, "turning[oracle]") == {task: "turning[turn=1]"}
    table, cells = table_of(shuffled, "Accuracy (%) of turning[tuned]")
    assert list(cells.loc[task]) == ["turn=0", "100.00", "1", "0.00", "100.00", "+100.00", "turn=1"]
    assert "by time: inner, normal, outer" in table.caption
    assert "TEST labels" in table_of(shuffled, "Accuracy (%) by method")[0].caption


def test_tuning_a_finished_sweep_adds_trials_and_changes_no_score(manifest, tmp_path):
    plain = run(manifest, tmp_path, [*TURNS, "level-only"], seeds=2)
    before, warning = plain.scores, table_of(plain, "Accuracy (%) by method")[0].note
    assert "variants of turning by these scores uses test labels" in warning
    assert "--tune" in warning
    tuned = run(manifest, tmp_path, seeds=2, tune=True)
    assert tuned.record.invocations[-1].fits_trained == 3 * 2 * 2
    old = tuned.scores.merge(before[["method", "metric"]].drop_duplicates())
    pd.testing.assert_frame_equal(old, before)
    assert scores_of(tuned, "turning[tuned]").equals(scores_of(tuned, "turning[turn=0]"))
    assert "see turning[tuned]" in table_of(tuned, "Accuracy (%) by task")[0].note
    again = run(manifest, tmp_path, ["level-only"], seeds=2)
    assert again.scores.equals(tuned.scores)
    assert again.record.parts == tuned.record.parts


def test_a_trial_is_scored_on_source_windows_that_it_did_not_train_on(manifest, tmp_path):
    result = run(manifest, tmp_path, "level-only[k=1|3]", tune=True, only="S1750->*")
    windows = pd.read_parquet(result.path / "predictions").query("method == 'level-only[k=3]'")
    trial = windows[windows.task == "validation for S1750->S1800"]
    assert trial.recording.str.contains("1750").all()
    assert trial.start.min() == 0.8 * 12_000
    score = result.scores.query("method == 'level-only[k=3]' and metric == 'validation_accuracy'")
    assert list(score.value) == [(trial.label == trial.prediction).mean()]


def test_an_adapting_variant_has_a_trial_for_each_target_and_sees_it_there(tmp_path):
    manifest = write_manifest(tmp_path, speeds=(1700, 1750, 1800))
    asked = Request(manifest, methods="cnn-mmd[penalty=1|2]", seeds=1, tune=True, only="S1700->*")
    fits = prepare(asked).plan.fits
    assert len(fits) == 2 * 2 * 2
    for fit, trial in zip(fits[::2], fits[1::2], strict=True):
        assert trial.target is fit.target
        assert {*trial.validation.recording, *trial.train.recording} == {*fit.train.recording}


def test_ties_go_to_the_better_brier_score_and_then_to_the_first(manifest, tmp_path):
    variants = [Turning(sureness=1), Turning(sureness=3, turn=3), Turning(sureness=3)]
    choices = run(manifest, tmp_path, variants, tune=True).choices.query(
        "method == 'turning[tuned]'"
    )
    assert set(zip(choices.variant, choices.tied, strict=True)) == {
        ("turning[sureness=3.0,turn=3]", 3)
    }


def test_a_big_sweep_lists_its_choice_and_not_its_variants(manifest, tmp_path):
    result = run(manifest, tmp_path, f"level-only[k={'|'.join(map(str, range(1, 14)))}]", tune=True)
    table, cells = table_of(result, "Accuracy (%) by method")
    assert list(cells.index) == ["level-only[tuned]", "level-only[oracle]"]
    assert "k=13" not in table.caption
    assert "uses test labels" in table_of(result, "Accuracy (%) by k")[0].note


def test_only_the_method_that_stops_early_gives_up_part_of_its_source(manifest, tmp_path):
    seen = {}

    class Stopping(LevelOnly):
        name = "stopping"
        stops: bool = True

        def needs_validation(self):
            return self.stops

        def fit(self, training):
            seen[self.stops] = training
            return super().fit(training)

    result = run(manifest, tmp_path, [Stopping, Stopping(stops=False)], only="S1750->S1800")
    assert (len(seen[False].features), seen[False].validation) == (33, None)
    assert (len(seen[True].features), len(seen[True].validation.features)) == (27, 6)
    assert set(seen[True].validation.recordings) == set(seen[False].recordings)
    assert "To stop early" in table_of(result, "Accuracy")[0].caption


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [
        ({"methods": ["svm", "cnn"], "tune": True}, "no method here has several"),
        ({"methods": "level-only[k=1|3]", "tune": True, "labels": [2]}, "none to spare"),
        ({"methods": "cnn[stop_on=validation]", "labels": [2]}, "none to spare"),
        ({"methods": "level-only[k=1|]"}, "k is ''"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_anything_is_written(
    manifest, tmp_path, asked, refusal
):
    with pytest.raises(InputError, match=refusal):
        run(manifest, tmp_path / "run", **asked)
    assert not (tmp_path / "run").exists()


def test_a_report_of_the_choices_alone_names_the_chosen_variants(manifest, tmp_path):
    result = run(manifest, tmp_path, tune=True)
    report = jaxfault.render_report(result, methods=["turning[tuned]", "turning[oracle]"])
    assert "turning[turn=0]" in report
