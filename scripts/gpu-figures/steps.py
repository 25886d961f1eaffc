"""One step's measurement, in a process of its own and an empty folder: `steps.py FUNCTION JSON`.

It leaves its figures in figures.json there, and any files worth keeping in kept/.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

KIT = Path(__file__).resolve().parent
KEPT = Path("kept")
ROUNDS = 5


def _seconds_of(*arguments: str) -> float:
    """The command's tables are kept, and its messages shown."""
    began = perf_counter()
    with (KEPT / "tables.txt").open("w") as tables:
        answer = subprocess.run([sys.executable, "-m", "jaxfault", *arguments], stdout=tables)
    if answer.returncode:
        sys.exit(answer.returncode)
    return round(perf_counter() - began, 2)


def run_suite(options: list[str], warm_runs: int) -> dict[str, Any]:
    """CWRU's 12 tasks from start to exit: once with no compiled code, and then with it."""
    import pandas as pd

    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path("compiled").resolve())
    command = ["run", "cwru", "--data", str(KIT / "data"), *options]
    cold, *warm = (_seconds_of(*command, "--out", f"run-{n}") for n in range(1 + warm_runs))
    for name in ("scores.csv", "run.json"):
        shutil.copy(Path(f"run-{warm_runs}") / name, KEPT)
    scores = pd.read_csv(KEPT / "scores.csv").query("metric == 'accuracy'")
    by_seed = 100 * scores.groupby("seed").value.mean()
    return {
        "cold_seconds": cold,
        "warm_seconds": median(warm),
        "each_warm_run": warm,
        "accuracy_percent": round(by_seed.mean(), 3),
        "deviation_over_seeds": round(by_seed.std(), 3),
    }


def training_rate(
    sizes: dict[str, Any], peer: str, options: dict[str, Any], rehearsal: bool
) -> dict[str, Any]:
    """In float32, after compiling, on fresh inputs in each round. An empty `peer` is jaxfault."""
    from bench.team import ON_GPU, Contender, Team
    from jaxfault.profiling.workloads import Case

    if not (ON_GPU or rehearsal):
        sys.exit("nvidia-smi is not on the PATH, so the CPU would be timed.")
    with ExitStack() as stack:
        team = Team(Contender("", peer, options, pinned=False), Case("train", **sizes), stack)
        rates = [round(team.rate(1)) for _ in range(ROUNDS)]
    return {"windows_a_second": median(rates), "each_round": rates}


def profile(options: list[str]) -> dict[str, Any]:
    saving = ["--json", str(KEPT / "profile.json"), "--trace", "trace"]
    seconds = _seconds_of("profile", *options, *saving)
    for trace in Path("trace").rglob("*.trace.json.gz"):
        shutil.copy(trace, KEPT / "trace.json.gz")
    return {"seconds": seconds}


if __name__ == "__main__":
    KEPT.mkdir()
    figures = globals()[sys.argv[1]](**json.loads(sys.argv[2]))
    Path("figures.json").write_text(json.dumps(figures))
