"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the mend; the command exits 2."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no `kind`, with the nearest spelling and the choices.

    >>> unknown_name("suite", "cwur", ["cwru", "demo"])
    "Unknown suite 'cwur'. Did you mean 'cwru'? Choose from: cwru, demo."
    """
    choices = sorted(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}."
