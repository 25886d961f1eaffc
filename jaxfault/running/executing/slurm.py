"""Spreading a run's jobs over a Slurm array, through submitit."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from jaxfault.common.errors import InputError
from jaxfault.common.settings import Settings
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import ONE_CORE
from jaxfault.running.executing.job import Job, run_job
from jaxfault.running.executing.placement import LARGEST_STACK, Placement

_MOST_REQUEUES = 20
_REFUSAL = "jaxfault stopped: "
# A line break would end its #SBATCH line, and make the rest a command.
_Name = Annotated[str, Field(pattern=r"^\S+$")]


class Slurm(Settings, Placement):
    """A placement on a cluster. The run folder must be on a file system that the nodes share."""

    partition: _Name | None = None
    account: _Name | None = None
    qos: _Name | None = None
    gpus: NonNegativeInt = 0
    """For each array task. With none, a task is one core, and gives a local run's very scores."""
    gpu_type: _Name | None = None
    """As the cluster names it, such as "a100"."""
    minutes: PositiveInt = 60
    """The time limit of a task. One that reaches it is queued again, and goes on."""
    tasks: PositiveInt = 8
    memory_gb: PositiveInt = 8
    poll_seconds: PositiveFloat = 5
    patience_seconds: NonNegativeFloat = 30
    """How long the results of a task that has ended may take to show on a slow file system."""

    def check(self, compute: Compute) -> Compute:
        if self.gpu_type and not self.gpus:
            raise InputError("--gpu-type needs --gpus, the number of them for each task.")
        if not find_spec("submitit"):
            raise InputError('--slurm needs submitit. Install the "slurm" extra.')
        if not shutil.which("sbatch"):
            raise InputError("--slurm needs sbatch, which is not on the PATH. Use a login node.")
        if compute.device == ("cpu" if self.gpus else "gpu"):
            raise InputError(
                f"--device {compute.device} and --gpus {self.gpus} disagree. Change one."
            )
        return compute.on("gpu" if self.gpus else "cpu")

    def stack_size(self, fits: int) -> int:
        return min(LARGEST_STACK, max(1, -(-fits // self.tasks))) if self.gpus else 1

    def workers(self, jobs: int) -> int:
        return min(jobs, self.tasks)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str | None]]:
        if not jobs:
            return
        count = self.workers(len(jobs))
        bundles = [jobs[first::count] for first in range(count)]
        waiting = dict(zip(self._submit(bundles), bundles, strict=True))
        deadlines: dict[Any, float] = {}
        try:
            while waiting:
                time.sleep(self.poll_seconds)
                for task in _ended(list(waiting)):
                    deadline = deadlines.setdefault(task, time.monotonic() + self.patience_seconds)
                    _refresh(jobs[0].folder.path)
                    lost = [job for job in waiting[task] if not _is_finished(job)]
                    if lost and time.monotonic() < deadline:
                        continue
                    yield from ((job, None) for job in waiting.pop(task) if job not in lost)
                    if lost:  # as one job, so that the cause is told once
                        fits = tuple(fit for job in lost for fit in job.fits)
                        yield replace(lost[0], fits=fits), _cause(task)
        finally:
            for task in waiting:
                task.cancel(check=False)

    def _submit(self, bundles: Sequence[Sequence[Job]]) -> list[Any]:
        import submitit

        logs = bundles[0][0].folder.path.resolve() / "slurm"
        executor = submitit.SlurmExecutor(logs, max_num_timeout=_MOST_REQUEUES)
        executor.update_parameters(
            job_name="jaxfault",
            partition=self.partition,
            account=self.account,
            qos=self.qos,
            time=self.minutes,
            mem=f"{self.memory_gb}G",
            cpus_per_task=4 if self.gpus else 1,
            gpus_per_node=f"{self.gpu_type}:{self.gpus}" if self.gpu_type else self.gpus or None,
            signal_delay_s=min(90, self.minutes * 15),
            setup=[] if self.gpus else [f"export {key}={value}" for key, value in ONE_CORE.items()],
        )
        try:
            return executor.map_array(_Bundle(), bundles)
        except submitit.core.utils.FailedJobError as error:
            raise InputError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from None


class _Bundle:
    """One array task's jobs. Started again after pre-emption, it passes over finished fits."""

    def __call__(self, jobs: Sequence[Job]) -> None:
        try:
            for job in jobs:
                run_job(job)
        except InputError as error:  # such as a node's old driver
            sys.exit(_REFUSAL + " ".join(str(error).split()))

    def checkpoint(self, jobs: Sequence[Job]) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, jobs)


def _is_finished(job: Job) -> bool:
    return all(fit.is_finished(job.folder) for fit in job.fits)


def _refresh(run_folder: Path) -> None:
    """NFS remembers that a file was absent until its folder changes, as it does with a chmod."""
    for folder in (run_folder, *filter(Path.is_dir, run_folder.iterdir())):
        with suppress(OSError):  # only its owner may
            folder.chmod(folder.stat().st_mode)


def _cause(task: Any) -> str:
    log: Path = task.paths.stderr
    text = log.read_text(errors="replace") if log.exists() else ""
    if refusal := text.partition(_REFUSAL)[2]:
        return f"Slurm job {task.job_id} stopped: {refusal.splitlines()[0].rstrip('.')}"
    return f"Slurm job {task.job_id} ended early; see {log}"


def _ended(tasks: Sequence[Any]) -> list[Any]:
    """Those that neither wait nor run. submitit would ask sacct, which not every cluster has."""
    array = tasks[0].job_id.split("_")[0]
    command = ["squeue", "--noheader", "--array", "--format=%i", "--jobs", array]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode and "Invalid job id" not in answer.stderr:
        return []  # the controller is busy, which ends no job
    return [task for task in tasks if task.job_id not in answer.stdout.split()]
