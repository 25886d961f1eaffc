"""Small simulated machines, saved as a user would save them."""

import csv

import numpy as np

from jaxfault.data.rig import Bearing, simulate_signal

RESONANCES = {"normal": 1500, "inner": 2600, "outer": 3700, "rolling_element": 4800}


def signal_of(label, rpm=1800, seconds=1.0, rate=12_000, seed=0):
    bearing = Bearing(label, resonance=RESONANCES[label], severity=2)
    return simulate_signal(bearing, rpm=rpm, seconds=seconds, sample_rate=rate, seed=seed)


def write_manifest(
    folder, labels=("normal", "inner", "outer"), speeds=(1750, 1800), seed=0, **more
):
    """One .npy file for each label and speed. Returns the manifest's path."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for rpm in speeds:
        for label in labels:
            name, seed = f"{label}-{rpm}.npy", seed + 1
            np.save(folder / name, signal_of(label, rpm, seed=seed, **more))
            rate = more.get("rate", 12_000)
            rows.append(
                {
                    "path": name,
                    "label": label,
                    "condition": f"S{rpm}",
                    "sample_rate": rate,
                    "rpm": rpm,
                }
            )
    return save_rows(folder / "manifest.csv", rows)


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def save_rows(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
