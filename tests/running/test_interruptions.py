"""Runs that are killed, and runs on a cluster, against an undisturbed run."""

import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

import jaxfault
from jaxfault.running.executing import job as execution
from tests.manifests import write_manifest


def command(out, *more):
    arguments = ["demo", "--methods", "mlcae-knn", "--seeds", "12", "--epochs", "20", "--out", out]
    return [sys.executable, "-m", "jaxfault", "run", *arguments, "--device", "cpu", *more]


def finished_fits(folder):
    return len(list(folder.glob("predictions/[!.]*")))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    subprocess.run(command(out), check=True, capture_output=True)
    return (out / "scores.csv").read_bytes()


def test_a_run_goes_on_after_a_full_disk(tmp_path, monkeypatch, in_process):
    manifest, write = write_manifest(tmp_path / "rig"), execution.write_text
    settings = {"methods": ["level-only"], "seeds": 3, "page": False}

    def cramped(path, text):
        if finished_fits(tmp_path / "run") > 4:
            raise OSError(28, "No space left on device")
        write(path, text)

    with monkeypatch.context() as patch:
        patch.setattr(execution, "write_text", cramped)
        with pytest.raises(OSError, match="No space"):
            jaxfault.run(manifest, out=tmp_path / "run", **settings)
    resumed = jaxfault.run(manifest, out=tmp_path / "run", **settings)
    assert resumed.record.invocations[0].fits_reused == 1
    assert resumed.scores.equals(jaxfault.run(manifest, out=tmp_path / "direct", **settings).scores)


@pytest.mark.slow
def test_a_run_killed_at_twenty_random_moments_ends_with_the_same_scores(tmp_path, undisturbed):
    quiet, progress = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}, []
    for number, share in enumerate(np.random.default_rng(0).random(20)):
        before = finished_fits(tmp_path)
        with subprocess.Popen(command(tmp_path), **quiet) as process:
            # Half of the kills fall while it starts, and half among its fits.
            while number % 2 and finished_fits(tmp_path) == before and process.poll() is None:
                time.sleep(0.01)
            time.sleep(share * (0.4 if number % 2 else 6))
            process.kill()
        progress.append(finished_fits(tmp_path))
    assert len(set(progress)) > 3, "the kills must fall while fits are being saved"
    subprocess.run(command(tmp_path), check=True, **quiet)
    assert (tmp_path / "scores.csv").read_bytes() == undisturbed


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("sbatch"), reason="needs Slurm: see scripts/local-slurm.sh")
def test_a_slurm_run_with_a_cancelled_and_a_requeued_job_gives_the_local_scores(
    tmp_path, undisturbed
):
    on_slurm = command(tmp_path, "--slurm", "--tasks", "2", "--memory-gb", "2")
    on_slurm += ["--account", "lab", "--qos", "normal"]
    with subprocess.Popen(on_slurm, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while finished_fits(tmp_path) < 4 and process.poll() is None:
            time.sleep(0.2)
        listing = ["squeue", "--noheader", "--array", "--format=%i", "--name=jaxfault"]
        cancelled, preempted = subprocess.check_output(listing, text=True).split()
        subprocess.run(["scancel", "--signal=KILL", cancelled], check=True)
        subprocess.run(["scancel", "--signal=USR2", preempted], check=True)  # as a time limit does
        messages = process.communicate()[1].decode()
    assert process.returncode == 0, messages
    assert f"Slurm job {cancelled} ended early" in messages
    assert f"Slurm job {preempted} ended early" not in messages
    assert (tmp_path / "scores.csv").read_bytes() == undisturbed
