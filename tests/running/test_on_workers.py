"""Runs that need real worker processes."""

import os

import jaxfault
from jaxfault.methods.presets import LevelOnly
from tests.manifests import write_manifest
from tests.running.test_run import EXAMPLE, run

CORES = jaxfault.Compute(device="cpu")


def test_a_users_method_scores_the_same_alone_and_beside_others(tmp_path):
    manifest, settings = write_manifest(tmp_path / "rig"), {"epochs": 5, "compute": CORES}
    alone = run(manifest, tmp_path / "alone", [EXAMPLE], seeds=1, **settings)
    heard = []

    class Listener(jaxfault.Observer):
        def epoch(self, epoch):
            heard.append(epoch)

    settings["observer"] = Listener()
    crowded = run(manifest, tmp_path / "crowded", ["level-only", EXAMPLE], seeds=3, **settings)
    for fit in crowded.fits.query("method == 'band-mlp'").itertuples():
        own = [each for each in heard if (each.tasks, each.seed) == (list(fit.tasks), fit.seed)]
        assert [(each.number, each.losses["loss"]) for each in own] == [*enumerate(fit.losses, 1)]
    same = crowded.fits.query("method == 'band-mlp' and seed == 0")
    assert list(map(tuple, same.losses)) == list(map(tuple, alone.fits.losses))
    assert crowded.scores.query("method == 'band-mlp' and metric == 'accuracy'").value.mean() > 0.8


def test_a_dead_worker_is_reported_and_its_fit_is_tried_again_next_time(tmp_path):
    manifest, mended = write_manifest(tmp_path / "rig"), tmp_path / "mended"

    class Fragile(LevelOnly):
        name, seeded = "fragile", True

        def fit(self, training):
            if training.seed == 1 and not mended.exists():
                os._exit(1)
            return super().fit(training)

    broken = run(manifest, tmp_path / "run", [Fragile], compute=CORES)
    assert [(f.seed, f.cause) for f in broken.record.failures] == [
        (1, "its worker process died")
    ] * 2
    assert set(broken.scores.seed) == {0}
    mended.touch()
    whole = run(manifest, tmp_path / "run", [Fragile], compute=CORES)
    assert (whole.record.failures, set(whole.scores.seed)) == ([], {0, 1})
