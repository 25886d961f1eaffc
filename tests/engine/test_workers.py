import os
import subprocess
import sys
import time

import psutil
import pytest

from jaxfault.engine.workers import WorkerDiedError, Workers


def test_a_dead_worker_costs_only_its_own_job():
    with Workers(2) as pool:
        results = dict(pool.map(lambda n: os._exit(1) if n == 2 else n * n, range(5)))
    assert isinstance(results.pop(2), WorkerDiedError)
    assert results == {0: 0, 1: 1, 3: 9, 4: 16}


def test_spread_jobs_go_on_while_their_owner_does_something_else(tmp_path):
    with Workers(1) as pool:
        results = pool.spread(lambda name: (tmp_path / name).write_text(name), ["a", "bb"])
        while not (tmp_path / "bb").exists():
            time.sleep(0.01)
        assert list(results) == [1, 2]


def test_a_jobs_own_error_reaches_the_caller():
    with Workers(1) as pool, pytest.raises(ZeroDivisionError):
        list(pool.map(lambda n: 1 / n, [0]))


def test_no_worker_outlives_a_killed_owner():
    code = (
        "import os, time; from jaxfault.engine.workers import Workers; pool = Workers(2);"
        "print(*pool.each(os.getpid), flush=True); pool.each(time.sleep, 60)"
    )
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **quiet) as owner:
        workers = [psutil.Process(int(pid)) for pid in owner.stdout.readline().split()]
        owner.kill()
    _, left = psutil.wait_procs(workers, timeout=3)
    assert len(workers) == 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
