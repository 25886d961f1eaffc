"""Options in brackets after a path, as in `data.npy[layout=rows]`, that overrule the readers."""

import codecs
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, fields
from pathlib import Path

from jaxfault.common.errors import InputError, unknown_name

SEPARATORS = {"semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "comma": ","}
_CHOICES: dict[str, Collection[str]] = {
    "layout": ("columns", "rows"),
    "separator": SEPARATORS,
    "decimal": ("point", "comma"),
}
_BRACKETS = re.compile(r"(.*)\[\s*(\w+\s*=[^\[\]]*)\]", re.S)


@dataclass(frozen=True)
class ReadOptions:
    """Each is as typed, and empty where the reader decides. docs/formats.md describes them."""

    layout: str = ""
    label: str = ""
    part: str = ""
    encoding: str = ""
    separator: str = ""
    decimal: str = ""
    header: str = ""
    start: str = ""

    def __or__(self, other: "ReadOptions") -> "ReadOptions":
        return ReadOptions(**self.given | other.given)

    @property
    def given(self) -> dict[str, str]:
        return {key: value for key, value in vars(self).items() if value}

    def allow_only(self, keys: Collection[str]) -> None:
        if idle := [key for key in self.given if key not in keys]:
            raise InputError(f"the option {idle[0]} has no effect on such a file. Remove it.")


NO_OPTIONS = ReadOptions()
TABLE_OPTIONS = ("layout", "label")
SHEET_OPTIONS = (*TABLE_OPTIONS, "header", "start")
TEXT_OPTIONS = (*SHEET_OPTIONS, "encoding", "separator", "decimal")


def split_options(source: str | Path) -> tuple[Path, ReadOptions]:
    """A path and the options after it. A file that really has such a name is taken as it is.

    >>> path, options = split_options("run [2].csv[separator=tab, header=3]")
    >>> path.name, options.given
    ('run [2].csv', {'separator': 'tab', 'header': '3'})
    """
    match = _BRACKETS.fullmatch(str(source))
    if not match or os.path.lexists(source):
        return Path(source), NO_OPTIONS
    pairs = (pair.partition("=") for pair in match[2].split(","))
    given = {key.strip(): value.strip() for key, _, value in pairs}
    for key, value in given.items():
        if mistake := _mistake(key, value):
            raise InputError(f"{source}: {mistake}")
    return Path(match[1]), ReadOptions(**given)


def _mistake(key: str, value: str) -> str:
    if key not in (keys := [field.name for field in fields(ReadOptions)]):
        return unknown_name("option", key, keys)
    if key in _CHOICES and value not in _CHOICES[key]:
        return unknown_name(key, value, _CHOICES[key])
    if key in ("header", "start") and not re.fullmatch(r"[1-9][0-9]{0,8}", value):
        return f"{key} is the number of a line, from 1."
    if key == "encoding":
        try:
            codecs.lookup(value)
        except LookupError:
            return f"{value!r} is no encoding. Give one such as cp1251 or shift_jis."
    return "" if value else f"the option {key} needs a value."
