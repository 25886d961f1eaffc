"""Simulated files with a public set's names, layout and rate, built by that set's own builder.

python -m tests.stand_ins paderborn ROOT --seconds 4 --repetitions 20     (its real size)
python -m tests.stand_ins ottawa_2018 ROOT --seconds 10 --repetitions 3   (its real size)
"""

import argparse
import csv
import shutil
import zlib
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from bearing_datasets.bearings import fault_orders
from bearing_datasets.build import DATASETS_DIR, build
from scipy.io import savemat

from jaxfault.data.official import official_files
from jaxfault.data.recording import FaultOrders
from jaxfault.data.rig import Bearing, simulate_signal


def paderborn(root, seconds=0.2, repetitions=1, bearings=None):
    """All 32 bearings, or those named, in four conditions; two of the seven channels."""

    def files():
        settings = ["N09_M07_F10", "N15_M01_F10", "N15_M07_F04", "N15_M07_F10"]
        table = _table("paderborn", "bearings.csv")
        for row, setting, trial in product(table, settings, range(1, repetitions + 1)):
            code = row["bearing_id"]
            if bearings and code not in bearings:
                continue
            stem = f"{setting}_{code}_{trial}"
            rpm = 100.0 * int(setting[1:3])
            orders = FaultOrders(**fault_orders(8, 6.75, float(row["pitch_diameter_mm"])))
            vibration = _signal(code, row["fault_type"], stem, rpm, seconds, 64_000, orders)
            speed = np.full(round(4000 * seconds), rpm)
            channels = [("speed", speed), ("vibration_1", vibration)]
            struct = np.array(channels, dtype=[("Name", object), ("Data", object)])
            yield f"{code}/{code}/{stem}.mat", {stem: {"Y": struct}}

    return _build("paderborn", files(), root)


def ottawa_2018(root, seconds=0.3, repetitions=3):
    """Five classes under four speed profiles. The encoder's channel is a plain square wave."""
    labels = {"H": "normal", "I": "inner", "O": "outer", "B": "rolling_element"}
    labels["C"] = "inner+outer+rolling_element"
    ramps = {"A": [850, 1500], "B": [1500, 850], "C": [900, 1500, 1100], "D": [1450, 900, 1300]}
    orders = FaultOrders(**fault_orders(9, 7.94, 38.52))

    def files():
        for file in official_files(DATASETS_DIR / "ottawa_2018", None):
            code, profile, trial = Path(file.name).stem.split("-")
            if int(trial) <= repetitions:
                rpm = ramps[profile]
                signal = _signal(code, labels[code], file.name, rpm, seconds, 200_000, orders)
                encoder = 5.0 * (np.arange(len(signal)) // 5 % 2)
                yield file.name, {"Channel_1": signal, "Channel_2": encoder}

    return _build("ottawa_2018", files(), root)


def cwru_listing(root):
    """All 161 recordings with a few samples in each channel, to test selections on."""

    def files():
        for row in _table("cwru", "files.csv"):
            number = int(Path(row["file"]).stem)
            channels = ["DE", "FE", "BA"] if row["fault_end"] else ["DE", "FE"]
            yield row["file"], {f"X{number:03d}_{c}_time": np.arange(8.0) for c in channels}

    return _build("cwru", files(), root)


def copy_definition(name, folder, **changes):
    """A copy of a set's definition, with `changes` to its YAML and no pinned checksums."""
    ignored = shutil.ignore_patterns("files.lock.json", "__pycache__")
    shutil.copytree(DATASETS_DIR / name, folder, ignore=ignored)
    definition = yaml.safe_load((folder / "dataset.yaml").read_text(encoding="utf-8"))
    unlisted = {key: value for key, value in definition.items() if key != "files"}
    (folder / "dataset.yaml").write_text(yaml.safe_dump(unlisted | changes), encoding="utf-8")
    return folder


def _table(name, file):
    with (DATASETS_DIR / name / file).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def _signal(bearing_id, label, name, rpm, seconds, sample_rate, orders):
    bearing = Bearing.draw(label, np.random.default_rng(zlib.crc32(bearing_id.encode())))
    seed = zlib.crc32(name.encode())
    return simulate_signal(
        bearing, rpm=rpm, seconds=seconds, sample_rate=sample_rate, orders=orders, seed=seed
    ).astype(np.float64)


def _build(name, files, root):
    target = Path(root) / name
    if target.exists():
        raise FileExistsError(f"{target} exists, and may hold the real recordings")
    target.parent.mkdir(parents=True, exist_ok=True)
    # Built apart from `root`, because the library trusts whatever lies in a root's cache.
    with TemporaryDirectory(dir=root, prefix=".") as folder:
        work = Path(folder).resolve()
        for file, variables in files:
            (work / "raw" / file).parent.mkdir(parents=True, exist_ok=True)
            savemat(work / "raw" / file, variables, oned_as="column")
        definition = copy_definition(
            name,
            work / "definition",
            title=f"SIMULATED stand-in for {name}",
            sources=[{"type": "local", "path": str(work / "raw")}],
        )
        return build(definition, work / "root").rename(target)


def main():
    makers = {"paderborn": paderborn, "ottawa_2018": ottawa_2018}
    parser = argparse.ArgumentParser(
        description=__doc__,
        argument_default=argparse.SUPPRESS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=makers)
    parser.add_argument("root", type=Path)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--repetitions", type=int)
    parser.add_argument("--bearings", nargs="+", help="of paderborn; all by default")
    options = vars(parser.parse_args())
    print(makers[options.pop("name")](**options))


if __name__ == "__main__":
    main()
