"""What a real run hands to its observer and keeps for its report."""

import runpy
from pathlib import Path

import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.util.tensor_util import make_ndarray

import jaxfault
from tests.manifests import read_rows, save_rows, write_manifest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
BandMlp = runpy.run_path(str(EXAMPLES / "band_mlp.py"))["BandMlp"]


class Cited(BandMlp):
    name = "cited"
    bibtex = "@misc{mine, title = {Mine}}"


@pytest.fixture(scope="module")
def run(tmp_path_factory, in_process):
    folder = tmp_path_factory.mktemp("outputs")
    manifest = write_manifest(folder / "rig")
    rows = read_rows(manifest)
    rows[0]["sample_rate"] = 24_000
    log = runpy.run_path(str(EXAMPLES / "tensorboard_log.py"))["TensorBoardLog"](folder / "logs")
    options = {"seeds": 1, "epochs": 3, "page": False, "observer": log, "out": folder / "run"}
    return jaxfault.run(save_rows(manifest, rows), methods=Cited(objective="coral"), **options)


def test_the_tensorboard_example_logs_every_term_that_the_run_saved(run):
    logged = [
        (value.tag, event.step, float(make_ndarray(value.tensor)))
        for file in run.path.parent.glob("logs/**/events*")
        for event in EventFileLoader(str(file)).Load()
        for value in event.summary.value
    ]
    saved = run.losses[["term", "epoch", "value"]].itertuples(index=False)
    assert len(logged) == 2 * 3 * 3  # tasks, epochs, and the loss with its two terms
    assert sorted(logged) == [(*row[:2], pytest.approx(row[2], 1e-5)) for row in sorted(saved)]


def test_examples_are_kept_as_the_method_saw_them(run):
    assert set(pd.read_parquet(run.path / "examples.parquet").sample_rate) == {12_000}


def test_every_task_keeps_its_source_and_target(run):
    windows = pd.concat(map(pd.read_parquet, run.artifacts("embeddings")))
    targets = windows[~windows.trained_on].groupby("task").condition.unique().map(list)
    assert dict(targets) == {"S1750->S1800": ["S1800"], "S1800->S1750": ["S1750"]}


def test_a_users_method_gives_its_own_reference(run):
    assert Cited.bibtex in jaxfault.render_report(run.path, "bibtex")
