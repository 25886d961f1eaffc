"""Finding the channels that a user names."""

import re
import unicodedata
from collections.abc import Sequence

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Channel, Column, OtherColumn

_MOST_LISTED = 40


def choose_channels(columns: Sequence[Column], wanted: str | None) -> list[Channel]:
    """The only channel, or those that `wanted` names or numbers, with commas between them."""
    wanted = (wanted or "").strip()
    parts = [part.strip() for part in wanted.split(",") if part.strip()]
    if len(parts) < 2 or _named(columns, wanted):
        return [_choose(columns, wanted)]
    chosen = [_choose(columns, part) for part in parts]
    if len(set(map(id, chosen))) < len(chosen):
        raise InputError(f"{wanted!r} names one channel twice. Name each once.")
    return chosen


def _choose(columns: Sequence[Column], wanted: str) -> Channel:
    channels = {n: each for n, each in enumerate(columns, 1) if isinstance(each, Channel)}
    matches = _named(columns, wanted) if wanted else list(channels.values())
    if not matches and wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        matches = [columns[int(wanted) - 1]]
    if len(matches) == 1 and isinstance(matches[0], Channel):
        return matches[0]

    listed = [f"{each.name!r} ({number})" for number, each in channels.items()]
    listing = ", ".join(listed[:_MOST_LISTED]) + ", ..." * (len(listed) > _MOST_LISTED)
    how = f"Choose by name or number, with --channel or the manifest's channel column: {listing}."
    if not wanted:
        if all(re.fullmatch(r"(column|row) \d+|.*\[\d+\]", e.name) for e in channels.values()):
            how += " If each row is a recording of its own, add [layout=rows] after the path."
        raise InputError(f"it has {len(channels)} channels. {how}")
    if len(matches) == 1 and isinstance(matches[0], OtherColumn):
        raise InputError(f"{matches[0].name!r} is {matches[0].what}, not a signal. {how}")
    if matches:
        raise InputError(f"{wanted!r} could mean {len(matches)} of its columns. {how}")
    raise InputError(f"it has no channel {wanted!r}. {how}")


def _named(columns: Sequence[Column], wanted: str) -> list[Column]:
    """Those of exactly this name; else in any case, without unit or struct; else by their end."""
    folded = _folded(wanted)

    def spellings(name: str) -> tuple[str, ...]:
        return name, re.sub(r"\s*[(\[][^(\[]*$", "", name), name.rpartition(".")[2]

    def ends_so(column: Column) -> bool:
        """`DE_time` serves for `X105_DE_time`. A number is a column's number, not a name's end."""
        return not wanted.isdecimal() and _folded(column.name).endswith(f"_{folded}")

    return (
        [each for each in columns if each.name == wanted]
        or [each for each in columns if folded in spellings(_folded(each.name))]
        or [each for each in columns if each.alias and folded in spellings(_folded(each.alias))]
        or [each for each in columns if ends_so(each)]
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
