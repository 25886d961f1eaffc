"""Giving a command as a user would."""

import os
import subprocess
import sys
from pathlib import Path

MODEL = Path(__file__).parents[1] / "tests" / "fixtures" / "format-1.model"


def give(command: str, folder: Path, cache: Path | str) -> None:
    """`jaxfault COMMAND` in `folder`, with compiled code kept in `cache`. MODEL names a model."""
    words = [str(MODEL) if word == "MODEL" else word for word in command.split()]
    subprocess.run(
        [sys.executable, "-m", "jaxfault", *words],
        cwd=folder,
        env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)},
        check=True,
        capture_output=True,
    )
