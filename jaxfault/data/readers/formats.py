"""Which reader a file gets, and one clear error for whatever goes wrong in it."""

import errno
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import NamedTuple

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers import packed
from jaxfault.data.readers.arrays import read_hdf5, read_matlab, read_numpy
from jaxfault.data.readers.columns import SPECTRUM, Channel, OtherColumn, Part
from jaxfault.data.readers.limits import MAX_BYTES, MEGABYTE, refuse_past
from jaxfault.data.readers.options import SHEET_OPTIONS, TABLE_OPTIONS, TEXT_OPTIONS, ReadOptions
from jaxfault.data.readers.parquet import read_parquet
from jaxfault.data.readers.sound import read_sound
from jaxfault.data.readers.tdms import read_tdms
from jaxfault.data.readers.text import read_text
from jaxfault.data.readers.uff import read_uff


class Format(NamedTuple):
    read: Callable[[Path, ReadOptions], list[Part]]
    most_bytes: int = MAX_BYTES
    options: tuple[str, ...] = ()


_TEXT = Format(read_text, 1_000 * MEGABYTE, TEXT_OPTIONS)
_FORMATS = {
    **dict.fromkeys((".npy", ".npz"), Format(read_numpy, options=TABLE_OPTIONS)),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), Format(read_hdf5, options=TABLE_OPTIONS)),
    **dict.fromkeys((".uff", ".unv"), Format(read_uff, 250 * MEGABYTE)),
    **dict.fromkeys((".wav", ".flac"), Format(read_sound, 16_000 * MEGABYTE)),
    ".mat": Format(read_matlab, options=TABLE_OPTIONS),
    ".parquet": Format(read_parquet, options=TABLE_OPTIONS),
    ".tdms": Format(read_tdms),
}
"""By suffix. A file with any other is read as text."""
_ARCHIVES = (".gz", ".zip")
BINARY_SUFFIXES = (*_FORMATS, *_ARCHIVES)


def read_parts(path: Path, options: ReadOptions) -> list[Part]:
    """A file's recordings, of which the first has a channel. Call it within `blaming`."""
    check_size(path, _format(path).most_bytes)
    if path.suffix.lower() in _ARCHIVES or packed.is_workbook(path):
        with TemporaryDirectory(prefix="jaxfault-") as folder:
            return [_in_memory(part) for part in _read_packed(path, options, Path(folder))]
    options.allow_only(_format(path).options)
    parts = _format(path).read(path, options)
    columns = parts[0].columns if parts else []
    others = [each for each in columns if isinstance(each, OtherColumn)]
    if len(others) == len(columns):
        if any(each.what == SPECTRUM for each in others):
            raise InputError(f"it is {SPECTRUM}, not a recording. Export the waveform itself.")
        found = "; ".join(f"{each.name!r} is {each.what}" for each in others[:10])
        found = found or "no vector or matrix of numbers was found"
        raise InputError(f"it holds no signal: {found}. Export the waveform itself.")
    return parts


def _format(path: Path) -> Format:
    return _FORMATS.get(path.suffix.lower(), _TEXT)


def _read_packed(path: Path, options: ReadOptions, folder: Path) -> list[Part]:
    def limit_for(member: Path) -> int:
        if member.suffix.lower() in _ARCHIVES:
            raise InputError("it holds another archive. Unpack it.")
        return min(_format(member).most_bytes, MAX_BYTES)

    rest = replace(options, part="")
    if path.suffix.lower() == ".gz":
        return read_parts(packed.unpack_gzip(path, folder, limit_for), options)
    if path.suffix.lower() == ".zip":
        return read_parts(packed.unpack_zip(path, folder, limit_for, options.part), rest)
    rest.allow_only(SHEET_OPTIONS)
    sheet = packed.unpack_workbook(path, folder, options.part)
    return read_parts(sheet, replace(rest, separator="tab", encoding="utf-8"))


def _in_memory(part: Part) -> Part:
    """Some channels are read from their file only on demand, and an unpacked file is soon gone."""
    columns = [
        replace(each, read=partial(np.asarray, np.require(each.read(), requirements="W")))
        if isinstance(each, Channel)
        else each
        for each in part.columns
    ]
    return replace(part, columns=columns)


def check_size(path: Path, limit: int) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("it is a folder or a device, not a file. Name a file.")
    if status.st_size == 0:
        raise InputError("it is empty. Copy or export it again.")
    refuse_past(limit, status.st_size, "bytes")


@contextmanager
def blaming(path: str | Path) -> Iterator[None]:
    """Turn whatever goes wrong while `path` is read into one InputError that names it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except PermissionError:
        raise InputError(f"{path}: you may not read it. Check its permissions.") from None
    except MemoryError:
        raise InputError(f"{path}: it is damaged, or too large for memory. Split it.") from None
    except ImportError:
        raise
    except Exception as error:  # On a damaged file the libraries raise every kind, even this one.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(f"{path}: there is no room to unpack it in {gettempdir()}.") from None
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path}: it is damaged, or not what its name says ({cause!r}). Export it again."
        ) from error
