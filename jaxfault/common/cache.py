"""Where results that can always be computed again are kept between runs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from jaxfault.common.atomic import replacing


def cache_folder() -> Path:
    return user_cache_path("jaxfault", appauthor=False)


def cached_arrays(name: str, compute: Callable[[], Sequence[NDArray[Any]]]) -> list[NDArray[Any]]:
    """What `compute` returns. A damaged entry is made again; an unwritable cache is no error."""
    path = cache_folder() / f"{name}.npz"
    with suppress(OSError, EOFError, ValueError, BadZipFile), path.open("rb") as file:
        return list(np.load(file, allow_pickle=False).values())
    arrays = list(compute())
    with suppress(OSError), replacing(path) as draft:
        np.savez(draft, *arrays)
    return arrays
