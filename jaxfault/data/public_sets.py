"""What each set of bearing-datasets holds, as far as that can be known before it is downloaded.

The library learns the columns only by building a set, so public_sets.csv comes from its builders.
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class PublicSet:
    name: str
    classes: str
    """How many values `fault_type` has, "unknown" aside: none, one, two or several."""
    condition: str
    """A column that can serve as the operating condition, if there is one."""
    ranges: bool
    """Whether that column has a value for each recording, which must be grouped."""
    bearings: bool
    """Whether it names more than one physical bearing of a class."""
    speed: bool
    orders: bool

    @property
    def protocols(self) -> list[str]:
        """The families of protocols that it suits by itself, each by its first member."""
        if self.classes in ("none", "one"):
            return []
        suited = {
            "grouped": True,
            "condition-transfer": bool(self.condition),
            "unseen-bearing": self.bearings,
            "open-set": self.classes == "several",  # two are left to train on when one is hidden
        }
        return [name for name, suits in suited.items() if suits]


@cache
def public_sets() -> dict[str, PublicSet]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return {
        name: PublicSet(name, classes, condition, *map(bool, marks))
        for name, classes, condition, *marks in rows
    }


def has_no_labels(name: str) -> bool:
    return name in public_sets() and public_sets()[name].classes == "none"
