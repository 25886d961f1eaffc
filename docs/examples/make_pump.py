"""Writes a folder of simulated recordings, pump/, to follow docs/your-data.md with."""

from itertools import count
from pathlib import Path

import soundfile

from jaxfault.data.rig import Bearing, simulate_signal

RATE = 12_000
RESONANCES = {"normal": 1500, "inner": 2600, "outer": 3700, "rolling_element": 4800}
HEADER = "path,label,condition,rpm\n"

folder = Path("pump")
if folder.exists():
    raise SystemExit("pump/ exists already. Move it away, or run this in another folder.")
folder.mkdir()
seeds = count()


def record(name, label, rpm, severity=2):
    bearing = Bearing(label, resonance=RESONANCES[label], severity=severity)
    signal = simulate_signal(bearing, rpm=rpm, seconds=4, sample_rate=RATE, seed=next(seeds))
    soundfile.write(folder / name, signal / 50, RATE)
    return f"{name},{label},{rpm} rpm,{rpm}\n"


known = [
    record(f"{label}-{rpm}.wav", label, rpm)
    for rpm in (1450, 1490)
    for label in ("normal", "inner", "outer")
]
(folder / "manifest.csv").write_text(HEADER + "".join(known))
record("monday.wav", "normal", 1490)
record("tuesday.wav", "outer", 1490)
(folder / "new.csv").write_text(HEADER + record("wednesday.wav", "rolling_element", 1490))
record("thursday.wav", "rolling_element", 1490)

# A bearing's life, a recording a week. From week 19 on, a flaw grows in its outer race.
(folder / "life").mkdir()
weeks = [f"life/week-{week:02}.wav" for week in range(1, 31)]
for week, name in enumerate(weeks, start=1):
    record(name, "outer", 1480 + week * 7 % 20, severity=0.1 * max(0, week - 18))
(folder / "healthy.csv").write_text("path,label\n" + "".join(f"{n},normal\n" for n in weeks[:12]))
(folder / "later.csv").write_text("path\n" + "".join(f"{name}\n" for name in weeks[12:]))
