"""How much the readers take. docs/formats.md states the same figures."""

import zipfile
from pathlib import Path

from jaxfault.common.errors import InputError

MEGABYTE = 1_000_000
MAX_BYTES = 2_000 * MEGABYTE
MAX_SAMPLES = 500_000_000
MAX_CHANNELS = 1_024
MAX_COLUMNS = 100_000


def refuse_past(limit: int, amount: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"it holds {amount:,} {unit} and the limit is {limit:,}. Split it.")


def refuse_packed(limit: int, path: Path) -> None:
    """Refuse a zip file by the sizes that it states for its members, before any is unpacked."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    refuse_past(limit, size, "bytes once unpacked")
