"""Spreading a run's jobs over a Slurm array, through submitit."""

import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from jaxfault.common.errors import InputError
from jaxfault.common.settings import Settings
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import ONE_CORE
from jaxfault.running.executing.job import Job, run_job
from jaxfault.running.executing.placement import LARGEST_STACK, Placement

_MOST_REQUEUES = 20


class Slurm(Settings, Placement):
    """A placement on a cluster. The run folder must be on a file system that the nodes share."""

    partition: str | None = None
    gpus: NonNegativeInt = 0
    """For each array task. With none, a task is one core, and gives a local run's very scores."""
    minutes: PositiveInt = 60
    """The time limit of a task. One that reaches it is queued again, and goes on."""
    tasks: PositiveInt = 8
    memory_gb: PositiveInt = 8
    poll_seconds: PositiveFloat = 5

    def check(self, compute: Compute) -> Compute:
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
        try:
            while waiting:
                time.sleep(self.poll_seconds)
                for task in _ended(list(waiting)):
                    cause = f"Slurm job {task.job_id} ended early; see {task.paths.stderr}"
                    for job in waiting.pop(task):
                        finished = all(fit.is_finished(job.folder) for fit in job.fits)
                        yield job, None if finished else cause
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
            time=self.minutes,
            mem=f"{self.memory_gb}G",
            cpus_per_task=4 if self.gpus else 1,
            gpus_per_node=self.gpus or None,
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
        for job in jobs:
            run_job(job)

    def checkpoint(self, jobs: Sequence[Job]) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, jobs)


def _ended(tasks: Sequence[Any]) -> list[Any]:
    """Those that neither wait nor run. submitit would ask sacct, which not every cluster has."""
    array = tasks[0].job_id.split("_")[0]
    command = ["squeue", "--noheader", "--array", "--format=%i", "--jobs", array]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode and "Invalid job id" not in answer.stderr:
        return []  # the controller is busy, which ends no job
    return [task for task in tasks if task.job_id not in answer.stdout.split()]
