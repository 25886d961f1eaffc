"""Read channels of a user's file as a recording."""

import re
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.readers.arrays import read_matlab, read_numpy
from jaxfault.data.readers.columns import Channel, Column, OtherColumn, Values
from jaxfault.data.readers.delimited import TEXT_SUFFIXES
from jaxfault.data.readers.limits import MAX_BYTES, MEGABYTE, refuse_past
from jaxfault.data.readers.parquet import read_parquet
from jaxfault.data.readers.rates import ask_for_rate, settle_rate
from jaxfault.data.readers.tdms import read_tdms
from jaxfault.data.readers.text import read_text
from jaxfault.data.readers.uff import read_uff
from jaxfault.data.readers.wav import read_wav
from jaxfault.data.recording import Recording, join_channels

FORMATS: dict[str, tuple[Callable[[Path], list[Column]], int]] = {
    **dict.fromkeys(TEXT_SUFFIXES, (read_text, 1_000 * MEGABYTE)),
    **dict.fromkeys((".npy", ".npz"), (read_numpy, MAX_BYTES)),
    **dict.fromkeys((".uff", ".unv"), (read_uff, 250 * MEGABYTE)),
    ".mat": (read_matlab, MAX_BYTES),
    ".parquet": (read_parquet, MAX_BYTES),
    ".tdms": (read_tdms, MAX_BYTES),
    ".wav": (read_wav, 16_000 * MEGABYTE),
}
"""By suffix: the reader, and the most bytes that it is given."""


def read_recording(
    path: str | Path, *, channel: str | None = None, sample_rate: float | None = None
) -> Recording:
    """Read a file's only channel, or the ones that `channel` names.

    `channel` is a name or a column number from 1, or several with commas between them, such as
    "X,Y,Z". `sample_rate` is in Hz, and is needed if the file states none.
    """
    with blaming(path := Path(path)):
        chosen = _choose_all(read_columns(path), (channel or "").strip())
        rates = [_rate(each, sample_rate) for each in chosen]
        signals = [_single_precision(each.read()) for each in chosen]
        signal = join_channels([each.name for each in chosen], signals, rates)
    return Recording(str(path), signal, rates[0])


def _rate(channel: Channel, given: float | None) -> float:
    if (rate := settle_rate(channel.clues, given)) is None:
        raise InputError(ask_for_rate(channel.clues))
    return rate


@contextmanager
def blaming(path: Path) -> Iterator[None]:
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
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path}: it is damaged, or not what its name says ({cause!r}). Export it again."
        ) from error


def check_size(path: Path, limit: int) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("it is a folder or a device, not a file. Name a file.")
    if status.st_size == 0:
        raise InputError("it is empty. Copy or export it again.")
    refuse_past(limit, status.st_size, "bytes")


def read_columns(path: Path) -> list[Column]:
    """All of a file's columns, at least one of which is a channel. Call it within `blaming`."""
    reader, limit = FORMATS.get(path.suffix.lower(), (None, MAX_BYTES))
    check_size(path, limit)
    if reader is None:
        raise InputError(f"its format is not known. Save it as {', '.join(sorted(FORMATS))}.")
    columns = reader(path)
    others = [f"{each.name!r} is {each.what}" for each in columns if isinstance(each, OtherColumn)]
    if len(others) == len(columns):
        found = "; ".join(others[:10]) or "no vector or matrix of numbers was found"
        raise InputError(f"it holds no signal: {found}. Export the waveform itself.")
    return columns


def _choose_all(columns: list[Column], wanted: str) -> list[Channel]:
    parts = [part.strip() for part in wanted.split(",") if part.strip()]
    if len(parts) < 2 or _named(columns, wanted):
        return [_choose(columns, wanted)]
    chosen = [_choose(columns, part) for part in parts]
    if len(set(map(id, chosen))) < len(chosen):
        raise InputError(f"{wanted!r} names one channel twice. Name each once.")
    return chosen


def _choose(columns: list[Column], wanted: str) -> Channel:
    channels = {n: each for n, each in enumerate(columns, 1) if isinstance(each, Channel)}
    listing = ", ".join(f"{each.name!r} ({number})" for number, each in channels.items())
    how = f"Choose by name or number, with --channel or the manifest's channel column: {listing}."
    if not wanted:
        if len(channels) > 1:
            raise InputError(f"it has {len(channels)} channels. {how}")
        return next(iter(channels.values()))

    matches = _named(columns, wanted)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        numbered = columns[int(wanted) - 1]
        if isinstance(numbered, Channel) or not matches:
            matches = [numbered, *(each for each in matches if each is not numbered)]
    if not matches:
        raise InputError(f"it has no channel {wanted!r}. {how}")
    if len(matches) > 1:
        raise InputError(f"{wanted!r} could mean {len(matches)} of its columns. {how}")
    if isinstance(matches[0], OtherColumn):
        raise InputError(f"{matches[0].name!r} is {matches[0].what}, not a signal. {how}")
    return matches[0]


def _named(columns: list[Column], wanted: str) -> list[Column]:
    """The columns of exactly this name; failing that, in any case, without unit or struct."""

    def spellings(name: str) -> tuple[str, ...]:
        folded = name.casefold()
        return folded, re.sub(r"\s*[(\[][^(\[]*$", "", folded), folded.rpartition(".")[2]

    exact = [each for each in columns if each.name == wanted]
    return exact or [each for each in columns if wanted.casefold() in spellings(each.name)]


def _single_precision(values: Values) -> Floats:
    if len(values) == 0:
        raise InputError("it holds no samples. Record or export it again.")
    if values.dtype != np.float32:
        lowest, highest = float(values.min()), float(values.max())
        if float(np.finfo(np.float32).max) < max(-lowest, highest) < np.inf:
            raise InputError("it holds values beyond 3e38, which no sensor gives. Remove them.")
        # On an offset this large, float32 would keep fewer than 12 bits of the vibration.
        if 0 < highest - lowest < abs(highest) / 2**12:
            values = values - values.mean(dtype=np.float64)
    # A view of a mapped file is read-only, and so is copied; a WAV's own array is not.
    return np.require(values, np.float32, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])
