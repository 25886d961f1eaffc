"""Whole commands from start to exit, with an empty compilation cache and with a full one."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
import soundfile

from jaxfault.data.store import data_root, find_build
from tests.manifests import signal_of

MODEL = Path(__file__).parents[1] / "tests" / "fixtures" / "format-1.model"
CWRU = "run cwru --methods mlcae-knn --seeds 8 --overwrite"
COMMANDS = [
    ("--help", "warm"),
    ("list", "warm"),
    ("inspect short.wav", "warm"),
    (f"predict {MODEL.name} short.wav", "cold"),
    (f"predict {MODEL.name} short.wav", "warm"),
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
    (path / MODEL.name).write_bytes(MODEL.read_bytes())
    return path


@pytest.mark.parametrize(("command", "state"), COMMANDS)
def test_command(benchmark, record, folder, command, state):
    if command == CWRU and not find_build("cwru", data_root(None), None):
        pytest.skip("CWRU is not downloaded: see `jaxfault data get cwru`")

    def give(command=command):
        cache = mkdtemp(dir=folder) if state == "cold" else folder / "cache"
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
        arguments = [sys.executable, "-m", "jaxfault", *command.split()]
        subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)

    if state != "cold":
        give("run demo" if state == "finished" else command.replace("--seeds 8", "--seeds 1"))
    benchmark.group = "commands"
    benchmark.pedantic(give, rounds=1 if "--overwrite" in command else 3)
    if command == CWRU:
        windows = json.loads((folder / "runs/cwru/run.json").read_text())["train_windows"]
        record(
            "train-mlcae-512",
            f"`jaxfault run cwru`, {state}, start to exit",
            windows / benchmark.stats["median"],
        )
