"""What a figure was measured on."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from jaxfault.engine.device import Compute

_PACKAGES = ("jaxfault", "jax", "jaxlib", "flax", "optax", "numpy", "scipy", "bearing-datasets")


def describe_hardware(compute: Compute) -> str:
    devices = compute.devices()
    if devices[0].platform == "cpu":
        return _processor()
    return f"{len(devices)} × {devices[0].device_kind}"


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


@cache
def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()} CPU ({platform.machine()})".strip()
