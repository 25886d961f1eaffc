"""Giving a command as a user would, and recordings to give it."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np

from jaxfault.data.rig import Bearing, simulate_signal

_RESONANCES = {"normal": 1500, "inner": 2600, "outer": 3700, "rolling_element": 4800}


def signal_of(label, seconds, rate=12_000, rpm=1800, seed=0):
    bearing = Bearing(label, resonance=_RESONANCES[label], severity=2)
    return simulate_signal(bearing, rpm=rpm, seconds=seconds, sample_rate=rate, seed=seed)


def write_manifest(folder, seconds, labels=("normal", "inner", "outer"), seed=0):
    """A simulated recording of each label at two speeds."""
    folder.mkdir()
    rows = ["path,label,condition,sample_rate,rpm"]
    for own_seed, (rpm, label) in enumerate(product((1750, 1800), labels), seed):
        np.save(folder / f"{label}-{rpm}.npy", signal_of(label, seconds, rpm=rpm, seed=own_seed))
        rows.append(f"{label}-{rpm}.npy,{label},S{rpm},12000,{rpm}")
    (folder / "manifest.csv").write_text("\n".join(rows))


def give(command: str, folder: Path, cache: Path | str) -> None:
    """`jaxfault COMMAND` in `folder`, with compiled code kept in `cache`."""
    subprocess.run(
        [sys.executable, "-m", "jaxfault", *command.split()],
        cwd=folder,
        env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)},
        check=True,
        capture_output=True,
    )
