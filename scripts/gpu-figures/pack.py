"""Gather all that take.py needs on a GPU machine without a network, in one small folder.

Run it in a checkout, on a machine that has jaxfault, pip and a network.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from email import message_from_bytes
from pathlib import Path

import numpy as np
import pandas as pd
from bearing_datasets import Dataset
from bearing_datasets.build import SignalWriter
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

import jaxfault
from jaxfault.data.selection import select_rows
from jaxfault.suites.loading import load_suite

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MOST_BYTES = 60e6
# pip takes a wheel only for a version of glibc that is named exactly.
PLATFORMS = [f"manylinux_2_{minor}_x86_64" for minor in range(17, 35)] + ["manylinux2014_x86_64"]


def installed_there(listing: str) -> dict[str, str]:
    """Each package's version, from `pip list --format=freeze`; empty for a bare name."""
    entries = re.findall(r"^([\w.-]+)(?:==(\S+))?", listing, re.MULTILINE)
    return {canonicalize_name(name): version for name, version in entries}


def unmet(wheel: Path, installed: dict[str, str], python: str) -> list[Requirement]:
    """What the wheel requires and the machine lacks, or has in a version that will not do."""
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        required = message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    machine = {"python_version": python, "python_full_version": f"{python}.0", "extra": ""}
    machine |= {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}
    return [
        each
        for each in map(Requirement, required)
        if not each.marker or each.marker.evaluate(machine)
        if (version := installed.get(canonicalize_name(each.name))) is None
        or (version and not each.specifier.contains(version, prereleases=True))
    ]


def pip(folder: Path, *arguments: str) -> Path:
    """The one wheel that this pip command makes, moved into `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ["pip", *arguments, "--quiet", "--no-deps", "--disable-pip-version-check"]
        subprocess.run(command, cwd=scratch, check=True)
        [wheel] = Path(scratch).glob("*.whl")
        return Path(shutil.move(wheel, folder / wheel.name))


def gather_wheels(folder: Path, installed: dict[str, str], python: str) -> None:
    folder.mkdir()
    target = ["--only-binary=:all:", f"--python-version={python}"]
    target += [f"--platform={platform}" for platform in PLATFORMS]
    needs = unmet(pip(folder, "wheel", str(ROOT)), installed, python)
    asked: dict[str, SpecifierSet] = defaultdict(SpecifierSet)
    wheels: dict[str, Path] = {}
    for need in needs:  # it grows, as wheels bring needs of their own
        name = canonicalize_name(need.name)
        asked[name] &= need.specifier
        if name in wheels:
            if parse_wheel_filename(wheels[name].name)[1] in asked[name]:
                continue
            wheels[name].unlink()
        wheels[name] = pip(folder, "download", f"{name}{asked[name]}", *target)
        needs += unmet(wheels[name], installed, python)
        print(f"Added {wheels[name].name}")


def gather_data(folder: Path, root: Path | None) -> None:
    """Only the signals that the cwru suite reads, in the float32 that it reads them in."""
    [spec] = load_suite("cwru").file.data
    whole = Dataset(jaxfault.get_dataset(spec.dataset, root))
    metadata = pd.read_parquet(whole.path / "metadata.parquet")
    chosen = select_rows(whole.metadata(), spec, "").signal_id
    rows = metadata[metadata.signal_id.isin(chosen)].copy()
    storage = ["signal_file", "signal_row_group", "signal_row"]
    writer = SignalWriter(folder / spec.dataset / "signals")
    for signal in rows.sort_values(storage).signal_id:
        writer.add(signal, whole.signal(signal).astype(np.float32))
    manifest = whole.manifest | {"content_hash": writer.close(), "n_signals": len(rows)}
    rows[storage] = [writer.locations[signal] for signal in rows.signal_id]
    rows.to_parquet(folder / spec.dataset / "metadata.parquet", index=False)
    (folder / spec.dataset / "manifest.json").write_text(json.dumps(manifest))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path, help="the folder to make")
    parser.add_argument(
        "installed", type=Path, help="what `pip list --format=freeze` prints on the GPU machine"
    )
    parser.add_argument("--python", default="3.12", help="its version there (default: 3.12)")
    parser.add_argument("--data", type=Path, help="the folder of public data sets here")
    asked = parser.parse_args()
    if asked.kit.exists():
        parser.error(f"{asked.kit} exists already. Name a new folder.")
    installed = installed_there(asked.installed.read_text())
    if "jax" not in installed:
        parser.error("The machine must have JAX and its CUDA plugin, which are too large to pack.")
    asked.kit.mkdir(parents=True)
    gather_wheels(asked.kit.resolve() / "wheels", installed, asked.python)
    gather_data(asked.kit / "data", asked.data)
    for folder in ("bench", "docs/examples"):
        shutil.copytree(ROOT / folder, asked.kit / folder, ignore=shutil.ignore_patterns("__pyc*"))
    for script in ("take.py", "stages.py", "steps.py"):
        shutil.copy(HERE / script, asked.kit)
    size = sum(path.stat().st_size for path in asked.kit.rglob("*") if path.is_file())
    print(
        f"{asked.kit} holds {size / 1e6:.1f} MB. Copy it over, and run `python take.py OUT` in it."
    )
    if size > MOST_BYTES:
        sys.exit(
            f"That is over {MOST_BYTES / 1e6:.0f} MB. Install its largest wheels there instead."
        )


if __name__ == "__main__":
    try:
        main()
    except (jaxfault.InputError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: {error}")
