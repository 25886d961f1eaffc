"""Writing a file so that it is either whole or absent, whenever the process ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Readers of a folder of Parquet files pass over names that begin with a dot.
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        with naming(path):
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Have an error in writing name `path`. That of a full disk names no file by itself."""
    try:
        yield
    except OSError as error:
        if error.errno is None or not str(error.filename or path).endswith(path.name):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
