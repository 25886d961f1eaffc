"""The memory that this process may still take, within a container's or a Slurm job's limit."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


class _Layout(NamedTuple):
    """What one version of Linux's control groups calls things."""

    mount: str
    limits: tuple[str, ...]
    usage: str
    cached: tuple[str, ...]


_V1 = _Layout(
    "memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Layout("", ("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file"))


def available_bytes() -> int:
    """The least that the machine, this process's control groups and its Slurm job leave free."""
    return max(0, min([psutil.virtual_memory().available, *_room_in_groups(), *_room_in_job()]))


def _room_in_groups() -> Iterator[int]:
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        layout, own = _V1 if controllers else _V2, Path(name.lstrip("/"))
        # A limit may be set on any group above ours, and a container may see only the topmost.
        for group in (own, *own.parents):
            with suppress(OSError):
                yield from _room_in(_GROUPS / layout.mount / group, layout)


def _room_in(group: Path, layout: _Layout) -> Iterator[int]:
    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    # Files that were read count as used, but the system drops them when it needs the room.
    cached = sum(int(counts.get(name, 0)) for name in layout.cached)
    used = int((group / layout.usage).read_text()) - cached
    for name in layout.limits:
        if (limit := (group / name).read_text().strip()) != "max":
            yield int(limit) - used


def _room_in_job() -> Iterator[int]:
    """Some clusters set no control group, and instead kill a job that they see pass its limit."""
    for_node, for_core, cores = (
        int(os.environ.get(f"SLURM_{name}") or 0)
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := for_node or for_core * cores:
        yield megabytes * 2**20 - psutil.Process().memory_info().rss
