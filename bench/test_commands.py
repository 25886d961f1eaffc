"""Whole commands from start to exit, with an empty compilation cache and with a full one."""

import json
from functools import partial
from tempfile import mkdtemp

import numpy as np
import pytest
import soundfile

from bench.commands import give
from jaxfault.data.store import data_root, find_build
from tests.manifests import signal_of

CWRU = "run cwru --methods mlcae-knn --seeds 8 --overwrite"
COMMANDS = [
    ("--help", "warm"),
    ("list", "warm"),
    ("inspect short.wav", "warm"),
    ("predict MODEL short.wav", "cold"),
    ("predict MODEL short.wav", "warm"),
    ("run demo --overwrite", "cold"),
    ("run demo --overwrite", "warm"),
    ("run demo", "finished"),
    ("report runs/demo", "finished"),
    (CWRU, "cold"),
    (CWRU, "warm"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("commands")
    soundfile.write(path / "short.wav", signal_of("inner", seconds=2) / np.float32(50), 12_000)
    return path


@pytest.mark.parametrize(("command", "state"), COMMANDS)
def test_command(benchmark, record, folder, command, state):
    if command == CWRU and not find_build("cwru", data_root(None), None):
        pytest.skip("CWRU is not downloaded: see `jaxfault data get cwru`")

    cache = partial(mkdtemp, dir=folder) if state == "cold" else lambda: folder / "cache"
    if state != "cold":
        first = "run demo" if state == "finished" else command.replace("--seeds 8", "--seeds 1")
        give(first, folder, cache())
    benchmark.group = "commands"
    benchmark.pedantic(
        lambda: give(command, folder, cache()), rounds=1 if "--overwrite" in command else 3
    )
    if command == CWRU:
        windows = json.loads((folder / "runs/cwru/run.json").read_text())["train_windows"]
        record(
            "train-mlcae-512",
            f"`jaxfault run cwru`, {state}, start to exit",
            windows / benchmark.stats["median"],
        )
