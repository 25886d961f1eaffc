"""Slurm's part of a run, against an sbatch that only keeps its script and a queue that is empty."""

import os
from types import SimpleNamespace

import pytest

from jaxfault.common.errors import InputError
from jaxfault.engine.device import Compute
from jaxfault.results.folder import RunFolder
from jaxfault.running.executing import slurm
from jaxfault.running.executing.job import Job
from jaxfault.running.executing.slurm import Slurm

pytest.importorskip("submitit")


class Fit(SimpleNamespace):
    def is_finished(self, folder):
        """As on a slow file system, its record shows only after some looks."""
        self.looks -= 1
        return self.looks < 0


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    commands = {"sbatch": 'cp "$1" "$0.kept"; echo Submitted batch job 7', "squeue": "", "srun": ""}
    for name, body in commands.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def run(looks=0, **settings):
        jobs = [Job((Fit(looks=looks),), RunFolder(tmp_path), Compute(), 1) for _ in range(2)]
        ended = Slurm(tasks=1, poll_seconds=0.01, **settings).run(jobs)
        return [(len(job.fits), cause) for job, cause in ended]

    return run


def test_the_account_the_qos_and_the_gpu_type_reach_sbatch(cluster, tmp_path):
    cluster(account="lab-7", qos="short", gpus=2, gpu_type="a100")
    lines = set((tmp_path / "sbatch.kept").read_text().splitlines())
    asked = ["account=lab-7", "qos=short", "gpus-per-node=a100:2"]
    assert {f"#SBATCH --{option}" for option in asked} <= lines
    cluster(gpus=1)
    script = (tmp_path / "sbatch.kept").read_text()
    assert "--gpus-per-node=1\n" in script
    assert "--account" not in script


def test_results_that_show_late_are_waited_for_but_not_for_ever(cluster):
    assert cluster(looks=5) == [(1, None), (1, None)]
    [(lost, cause)] = cluster(looks=10**6, patience_seconds=0.05)
    assert lost == 2
    assert "ended early" in cause


def test_a_nodes_refusal_is_passed_on_in_its_own_words(cluster, tmp_path, monkeypatch):
    def refuse(job):
        raise InputError("The driver\nis too old.")

    monkeypatch.setattr(slurm, "run_job", refuse)
    with pytest.raises(SystemExit) as ended:
        slurm._Bundle()([None])
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm" / "7_0_log.err").write_text(f"{ended.value}\nsrun: error: task 0 exited\n")
    [(_, cause)] = cluster(looks=9, patience_seconds=0)
    assert cause == "Slurm job 7 stopped: The driver is too old"


def test_options_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="--gpu-type needs --gpus"):
        Slurm(gpu_type="a100").check(Compute())
    for name in ("lab\nhostname", "lab\n", ""):
        with pytest.raises(InputError, match="account"):
            Slurm.checked({"account": name}, "--slurm")
