"""The number of workers under a limit, with control groups laid out in a temporary folder."""

from types import SimpleNamespace

import pytest

from jaxfault.engine import memory_limit, workers

GB = 2**30


def v2(limit, used=0, cached=0, high="max"):
    stat = f"anon 1\nactive_file {cached // 2}\ninactive_file {cached // 2}"
    return {"memory.max": limit, "memory.high": high, "memory.current": used, "memory.stat": stat}


def v1(limit, used=0, cached=0):
    stat = f"inactive_file 0\ntotal_active_file 0\ntotal_inactive_file {cached}"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used, "memory.stat": stat}


@pytest.fixture(autouse=True)
def _large_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(memory_limit, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory_limit, "_GROUPS", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=50 * GB))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=GB))
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
        monkeypatch.delenv(f"SLURM_{name}", raising=False)


@pytest.mark.parametrize(
    ("memberships", "groups", "count"),
    [
        pytest.param("0::/", {"": v2(8 * GB, 3 * GB)}, 5, id="container"),
        pytest.param("0::/", {"": v2(8 * GB, 8 * GB, cached=6 * GB)}, 6, id="files-were-read"),
        pytest.param("0::/", {"": v2("max", high=4 * GB)}, 4, id="throttled"),
        pytest.param("0::/", {"": v2("max")}, 50, id="no-limit"),
        pytest.param("0::/", {"": v2(GB, 2 * GB)}, 1, id="full"),
        pytest.param("0::/job/step", {"job": v2(3 * GB), "job/step": v2("max")}, 3, id="above"),
        pytest.param("0::/mine", {"mine": v2(9 * GB), "other": v2(2 * GB)}, 9, id="another's"),
        pytest.param("4:memory:/a:b\n0::/", {"memory/a:b": v1(8 * GB, 4 * GB, GB)}, 5, id="v1"),
        pytest.param("4:memory:/docker/1f", {"memory": v1(2 * GB)}, 2, id="v1-container"),
        pytest.param("4:memory:/\n3:cpu:/x", {"memory/x": v1(GB)}, 50, id="v1-cpu-group"),
    ],
)
def test_a_control_group_limits_the_workers(tmp_path, memberships, groups, count):
    (tmp_path / "cgroup").write_text(memberships + "\n")
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / group / name).write_text(f"{content}\n")
    assert workers.worker_count() == count


@pytest.mark.parametrize(
    ("job", "count"),
    [
        ({}, 50),
        ({"MEM_PER_NODE": 8192}, 7),
        ({"MEM_PER_CPU": 512, "CPUS_ON_NODE": 8}, 3),
        ({"MEM_PER_NODE": 0, "CPUS_ON_NODE": 8}, 50),  # --mem=0 asks for all that the node has
    ],
)
def test_a_slurm_job_limits_the_workers_without_a_control_group(monkeypatch, job, count):
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert workers.worker_count() == count
