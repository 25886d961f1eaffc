"""Whole commands from start to exit, with an empty compilation cache and with a full one."""

import json
from contextlib import ExitStack
from statistics import median
from tempfile import mkdtemp

import numpy as np
import pytest
import soundfile

from bench.commands import give, signal_of, write_manifest
from bench.team import Team
from bench.test_stages import GROUPS
from jaxfault.data.store import data_root, find_build

CWRU = "run cwru --methods mlcae-knn --overwrite"
COMMANDS = [
    ("--help", "warm"),
    ("list", "warm"),
    ("inspect short.wav", "warm"),
    ("predict rig.model short.wav", "cold"),
    ("predict rig.model short.wav", "warm"),
    ("run demo --overwrite", "cold"),
    ("run demo --overwrite", "warm"),
    ("run demo", "finished"),
    ("report runs/demo", "finished"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("commands")
    soundfile.write(path / "short.wav", signal_of("inner", seconds=2) / np.float32(50), 12_000)
    write_manifest(path / "data", seconds=4)
    give("fit data/manifest.csv --out rig.model", path, path / "cache")
    return path


def cache_for(state, folder):
    return mkdtemp(dir=folder) if state == "cold" else folder / "cache"


@pytest.mark.parametrize(("command", "state"), COMMANDS)
def test_command(benchmark, folder, command, state):
    if state != "cold":
        give("run demo" if state == "finished" else command, folder, cache_for(state, folder))
    benchmark.group = "commands"
    rounds = 1 if "--overwrite" in command else 3
    benchmark.pedantic(lambda: give(command, folder, cache_for(state, folder)), rounds=rounds)


@pytest.mark.parametrize("state", ["cold", "warm"])
def test_cwru_beside_a_peers_steady_rate(benchmark, record, folder, state):
    """Keras, the fastest peer at this size on a CPU, is timed just before and just after."""
    if not find_build("cwru", data_root(None), None):
        pytest.skip("CWRU is not downloaded: see `jaxfault data get cwru`")
    cache = cache_for(state, folder)
    if state == "warm":
        give(f"{CWRU} --seeds 1", folder, cache)
    case, keras = next(each for each in GROUPS["train-mlcae-512"] if each[1].name == "Keras")
    with ExitStack() as stack:
        team = Team(keras, case, stack)
        rates = [team.rate(1) for _ in range(5)]
        benchmark.group = "commands"
        benchmark.pedantic(give, (f"{CWRU} --seeds 8", folder, cache), rounds=1)
        steady = median(rates + [team.rate(1) for _ in range(5)])
    windows = json.loads((folder / "runs/cwru/run.json").read_text())["train_windows"]
    rate, title = windows / benchmark.stats["median"], f"run cwru, {state}, start to exit"
    record(title, "jaxfault", rate)
    record(title, "Keras, training alone", steady, rate / steady)
