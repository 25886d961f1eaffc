"""Whole runs on small simulated machines."""

import json
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import jaxfault
from jaxfault import InputError
from jaxfault.methods.presets import LevelOnly
from jaxfault.running.planning.preparation import prepare
from jaxfault.running.request import Request
from jaxfault.suites.catalog import built_in_suites
from jaxfault.suites.loading import load_suite
from tests import stand_ins
from tests.manifests import read_rows, save_rows, write_manifest

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "band_mlp.py"
pytestmark = pytest.mark.usefixtures("in_process")

QUICK = ["level-only", "spectrum-knn"]


@pytest.fixture
def manifest(tmp_path):
    return write_manifest(tmp_path / "rig")


def run(suite, out, methods=QUICK, seeds=2, **more):
    return jaxfault.run(suite, methods=methods, seeds=seeds, out=out, page=False, **more)


def predictions(result):
    table = pd.read_parquet(result.path / "predictions")
    return table.sort_values(["method", "task", "seed", "recording", "start"], ignore_index=True)


def test_the_folder_holds_sorted_scores_that_follow_from_its_predictions(manifest, tmp_path):
    result = run(manifest, tmp_path / "run", ["mlcae-knn", "mlcae-knn[k=1]"], epochs=2)
    scores = pd.read_csv(result.path / "scores.csv")
    keys = ["method", "task", "seed", "metric"]
    assert list(scores) == [*keys, "value"]
    assert scores.equals(scores.sort_values(keys, ignore_index=True).drop_duplicates(keys))
    assert scores.value.between(0, 1).all()
    windows = predictions(result)
    recomputed = (
        (windows.label == windows.prediction).groupby([windows[k] for k in keys[:3]]).mean()
    )
    np.testing.assert_allclose(scores[scores.metric == "accuracy"].value, recomputed)
    assert len(recomputed) == 2 * 2 * 2
    record = json.loads((result.path / "run.json").read_text())
    # 2 training sets × 2 seeds, shared by both values of k, × 2 epochs × 33 windows.
    assert record["train_windows"] == 2 * 2 * 2 * 33
    assert {"fft", "compilation", "training", "encoding", "classification"} <= set(
        record["seconds"]
    )
    assert not (result.path / ".scratch").exists()

    stacked = jaxfault.Compute(device="cpu", stacked=True)
    as_on_a_gpu = run(manifest, tmp_path / "stacked", ["mlcae-knn"], epochs=2, compute=stacked)
    alone = result.fits[result.fits.method == "mlcae-knn"]
    np.testing.assert_allclose(np.stack(as_on_a_gpu.fits.losses), np.stack(alone.losses), rtol=1e-3)
    one_by_one, in_stacks = windows[windows.method == "mlcae-knn"], predictions(as_on_a_gpu)
    assert np.mean(one_by_one.prediction.to_numpy() == in_stacks.prediction) > 0.98
    np.testing.assert_allclose(in_stacks.novelty, one_by_one.novelty, atol=0.02)


def test_more_seeds_or_another_method_train_only_what_is_new(manifest, tmp_path):
    out, example = tmp_path / "run", [str(EXAMPLE)]
    run(manifest, out, example, seeds=1, epochs=2)
    run(manifest, out, example, seeds=2, epochs=2)
    run(manifest, out, ["level-only"], seeds=1)
    extended = run(manifest, out, example, seeds=1, epochs=2)
    assert [call.fits_trained for call in extended.record.invocations] == [2, 2, 2, 0]
    direct = run(manifest, tmp_path / "direct", example, seeds=2, epochs=2)
    assert extended.scores.query("method == 'band-mlp'").equals(direct.scores)
    assert set(extended.scores.method) == {"band-mlp", "level-only"}


def test_other_settings_or_data_never_touch_an_earlier_run(manifest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = run(manifest, None, ["level-only"])
    before = (first.path / "scores.csv").read_bytes()
    suite = manifest.with_name("manifest.toml")
    suite.write_text('[[data]]\nmanifest = "manifest.csv"\n[settings.all]\nk = 1\n')
    with pytest.raises(InputError, match="differs in the settings of level-only"):
        run(suite, first.path, ["level-only"])
    write_manifest(manifest.parent, seed=9)
    with pytest.raises(InputError, match="differs in its data"):
        run(manifest, first.path, ["level-only"])
    assert run(manifest, None, ["level-only"]).path == Path("runs/manifest-2")
    assert (first.path / "scores.csv").read_bytes() == before
    assert run(manifest, None, ["level-only"], overwrite=True).path == Path("runs/manifest-2")
    with pytest.raises(InputError):  # and a command that cannot run overwrites nothing
        run(
            manifest,
            first.path,
            overwrite=True,
            compute=jaxfault.Compute(device="cpu", precision="tf32"),
        )
    assert (first.path / "scores.csv").read_bytes() == before
    (first.path / "notes.txt").write_text("mine")
    assert len(run(manifest, first.path, ["level-only"], 1, overwrite=True).fits) == 2
    assert (first.path / "notes.txt").read_text() == "mine"


def test_a_folder_in_use_or_with_someone_elses_files_is_refused(manifest, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="Another run is writing"):
        run(manifest, tmp_path)
    (tmp_path / "figures").mkdir()
    with pytest.raises(InputError, match="figures, which this run did not write"):
        run(manifest, tmp_path, overwrite=True)


@pytest.mark.parametrize(
    "methods",
    [
        ["mlcae-knn", "random-knn", "spectrum-knn", "svm", "level-only", "cnn", "cnn-mmd"],
        ["pccnn", "pccnn-conformal", "envelope"],
        pytest.param(["cmd", "mddan", "mdian"], marks=pytest.mark.slow),
    ],
)
def test_target_labels_change_no_prediction_and_target_signals_no_source_only_fit(
    tmp_path, methods
):
    manifest = write_manifest(tmp_path / "rig")
    rows = [row | {"bpfi": 5.4152, "bpfo": 3.5848} for row in read_rows(manifest)]
    suite = manifest.with_name("suite.toml")
    suite.write_text(
        '[[data]]\nmanifest = "manifest.csv"\n[settings.all]\nwindow = 512\nepochs = 1'
    )

    def outcome(name):
        save_rows(manifest, rows)
        result = run(suite, tmp_path / name, methods, seeds=1)
        fits = result.fits[result.fits.tasks.str[0] == "S1750->S1800"].set_index("method")
        return predictions(result).query("task == 'S1750->S1800'"), fits.losses.map(tuple)

    first, first_losses = outcome("first")
    for row, label in zip(rows[3:], ("outer", "normal", "inner"), strict=True):
        row["label"] = label
    shuffled, _ = outcome("shuffled")
    assert (shuffled.label != first.label).all()
    pd.testing.assert_frame_equal(shuffled.drop(columns="label"), first.drop(columns="label"))

    changed = manifest.parent / rows[-1]["path"]
    np.save(changed, 3 * np.load(changed)[::-1])
    moved, losses = outcome("moved")
    adapting = {"cnn-mmd", "cmd", "mddan", "mdian"}
    assert set(losses.index[losses != first_losses]) == adapting & set(methods)
    untouched = (first.recording != rows[-1]["path"]) & ~first.method.isin(adapting)
    columns = ["method", "novelty", "probabilities"]
    pd.testing.assert_frame_equal(moved[untouched][columns], first[untouched][columns])


def test_paderborn_runs_on_stand_ins_and_is_labelled_simulated(tmp_path):
    stand_ins.paderborn(tmp_path / "data", seconds=0.15)
    result = run(
        "paderborn", tmp_path / "run", ["spectrum-knn[scaling=global]"], data=tmp_path / "data"
    )
    (part,) = result.record.parts
    in_the_paper = load_suite("paderborn").file.published.percent["accuracy"]["mlcae-knn"]
    assert [task.name for task in part.tasks] == list(in_the_paper)
    assert part.published == {}
    assert result.counts.groupby(["task", "label"]).windows.sum().nunique() == 1
    assert "SIMULATED" in jaxfault.render_report([result])
    for suite, tasks in ("paderborn-unseen-bearing", 3), ("paderborn-real-damage", 1):
        held_out = run(suite, tmp_path / suite, ["level-only"], data=tmp_path / "data").record
        assert len(held_out.parts[0].tasks) == tasks
        assert not any(
            "bearing" in each for task in held_out.parts[0].tasks for each in task.shares
        )


@pytest.mark.slow
def test_tpccnn_runs_on_ottawa_stand_ins_and_pretrains_once_a_seed(tmp_path, shared_data):
    stand_ins.ottawa_2018(tmp_path / "data", seconds=0.2)
    shutil.copytree(shared_data / "datasets" / "cwru", tmp_path / "data" / "cwru")
    suite = tmp_path / "tpccnn.toml"
    shipped = built_in_suites()["tpccnn"]
    suite.write_text(shipped.read_text().replace("hop = 128", "hop = 8192"))
    result = run(suite, tmp_path / "run", None, seeds=1, epochs=1, data=tmp_path / "data")
    assert (result.fits.tasks.map(len) == 0).sum() == 2  # one for each direction
    assert len(result.scores.query("metric == 'unknown_accuracy'")) == 4 * (3 + 2)
    ottawa = result.counts[result.counts.task.str.startswith("CWRU->Ottawa")]
    assert ottawa.recording.str.endswith("-3").all()


def test_a_dry_run_counts_fits_and_writes_nothing(manifest, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda tool: tool)  # as if bsdtar were installed
    plan = jaxfault.forecast(manifest, methods="level-only", seeds=3, out=tmp_path / "run")
    assert (len(plan.tasks), plan.fits, plan.downloads) == (2, 2, [])
    assert not (tmp_path / "run").exists()
    with pytest.raises(InputError, match="does not exist"):
        jaxfault.forecast("paderborn", data=tmp_path / "data")
    (tmp_path / "data").mkdir()
    (download,) = jaxfault.forecast("paderborn", data=tmp_path / "data").downloads
    assert "18 files" in download
    assert not list((tmp_path / "data").iterdir())


def test_another_tools_run_is_neither_overwritten_nor_promised_by_a_dry_run(manifest, tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("run.json", "figures/thesis.pdf"):
        (tmp_path / name).write_text("{}")
    for call in (jaxfault.run, jaxfault.forecast):
        with pytest.raises(InputError, match=r"did not write\. Choose another --out\.$"):
            call(manifest, methods=["level-only"], out=tmp_path, overwrite=True)
    assert (tmp_path / "figures" / "thesis.pdf").exists()


def test_a_damaged_table_is_named_and_the_same_command_restores_it(manifest, tmp_path):
    counts = run(manifest, tmp_path, ["level-only"]).counts
    for name in ("counts.parquet", "scores.csv"):
        (tmp_path / name).write_bytes(b"\xffPAR")
        with pytest.raises(InputError, match=f"damaged {name}"):
            jaxfault.render_report(tmp_path)
    assert run(manifest, tmp_path, ["level-only"]).counts.equals(counts)


def test_envelope_reads_each_side_of_a_time_split_as_one_shorter_window(tmp_path):
    result = run("demo-open-set", tmp_path, ["envelope"], seeds=1, epochs=1)
    assert (result.counts.windows == 1).all()


def test_one_set_under_two_names_is_said_to_be_shared_and_keeps_its_mark(shared_data, tmp_path):
    suite = tmp_path / "ends.toml"
    suite.write_text(
        '[[data]]\npreset = "cwru"\nmachine = "Drive end"\n[[data]]\npreset = "cwru-fan-end"\n'
        '[protocol]\nkind = "unseen-machine"\n'
    )
    (part,) = prepare(Request(suite, methods="mlcae-knn", data=shared_data / "datasets")).parts
    assert all("a data set, and perhaps its rig" in task.shares for task in part.tasks)
    assert {"Drive end", "CWRU fan end"} & {*part.methods["mlcae-knn"].developed_on} == {
        "Drive end"
    }


def suite_beside(manifest, text):
    (path := manifest.with_name("suite.toml")).write_text(
        f'[[data]]\nmanifest = "manifest.csv"\n{text}'
    )
    return path


def test_added_noise_has_its_ratio_and_reuses_the_fit(manifest, tmp_path):
    seen = []

    class Listening(LevelOnly):
        name = "listening"

        def embed(self, fitted, features):
            seen.append(super().embed(fitted, features))
            return seen[-1]

    suite = suite_beside(manifest, '[protocol]\nkind = "condition-transfer"\nsnr_db = [0, -20]')
    result = run(suite, tmp_path / "run", [Listening], seeds=1)
    assert result.record.invocations[0].fits_trained == 2
    clean, equal, drowned = seen[-1].reshape(3, -1).mean(axis=1)  # log10 of the RMS
    np.testing.assert_allclose([equal - clean, drowned - clean], np.log10([2, 101]) / 2, atol=0.01)


def test_a_self_learning_suite_learns_each_class_from_its_examples(tmp_path):
    manifest = write_manifest(tmp_path / "rig", seconds=2)
    suite = suite_beside(manifest, '[protocol]\nkind = "self-learning"\nexamples = [20]')
    result = run(suite, tmp_path / "run", ["pccnn[window=512,transfer=grow]"], seeds=1, epochs=3)
    assert (result.fits.tasks.map(len) == 0).sum() == 2  # pre-training without each fault
    scores = result.scores.query("metric in ('old_accuracy', 'new_accuracy')")
    assert len(scores) == 4
    assert scores.value.min() > 0.8


def test_waveforms_reach_the_network_when_they_are_asked_for(manifest):
    shapes = [
        jaxfault.fit(manifest, f"random-knn[window=256,inputs={inputs}]").fitted
        for inputs in ("spectrum", "waveform")
    ]
    assert [fitted.shape for fitted in shapes] == [(128,), (256,)]
    assert [fitted.weights["scaling/low"].max() < 0 for fitted in shapes] == [False, True]


def test_a_fit_knows_its_domains_and_validates_on_source_windows_alone(tmp_path):
    manifest, seen = write_manifest(tmp_path / "rig", speeds=(1700, 1750, 1800)), []

    class Watching(LevelOnly):
        name = "watching"

        def fit(self, training):
            seen.append(training)
            return super().fit(training)

    for validation in "false", "true":
        text = f'[protocol]\nkind = "unseen-condition"\nvalidation = {validation}'
        result = run(suite_beside(manifest, text), tmp_path / validation, [Watching], seeds=1)
    whole, split = seen[0], seen[3]
    assert np.bincount(whole.domains.condition).tolist() == [33, 33]
    assert (whole.validation, set(split.domains.condition)) == (None, {0})
    both = np.concatenate([split.features, split.validation.features])
    np.testing.assert_array_equal(np.sort(both, axis=0), np.sort(whole.features, axis=0))
    assert len(result.scores.query("metric == 'validation_accuracy'")) == 3


def test_a_folder_scored_by_the_first_release_is_set_aside_whole(manifest, tmp_path):
    first = run(manifest, tmp_path / "run")
    before, identity = first.scores, first.path / "fits" / "identity.json"
    identity.write_text(json.dumps(json.loads(identity.read_text())["run"]))  # its flat form
    second = run(manifest, first.path, ["level-only"])
    assert (set(second.scores.method), second.record.invocations[-1].fits_reused) == (
        {"level-only"},
        0,
    )
    assert jaxfault.load_run(first.path / "earlier" / "1").scores.equals(before)


def test_a_forecast_is_near_the_time_that_the_fits_then_take(manifest, tmp_path):
    class Slow(LevelOnly):
        name = "slow"
        epochs: int = 1

        def fit(self, training):
            time.sleep(1e-3 * self.epochs * len(training.features))
            return super().fit(training)

    short, long = (jaxfault.forecast(manifest, methods=Slow, epochs=n) for n in (1, 1001))
    sleeping = 2 * 33 * 1e-3 * 1000  # fits × windows × seconds × further epochs
    assert (long.seconds - short.seconds) * long.workers == pytest.approx(sleeping, rel=0.5)
