"""How much the readers take. docs/formats.md states the same figures."""

from jaxfault.common.errors import InputError

MEGABYTE = 1_000_000
MAX_BYTES = 2_000 * MEGABYTE
MAX_SAMPLES = 500_000_000
MAX_COLUMNS = 1_024


def refuse_past(limit: int, amount: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"it holds {amount:,} {unit} and the limit is {limit:,}. Split it.")
