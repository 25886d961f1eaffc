"""Options that several commands take."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer

from jaxfault.common.choices import Device, Precision


def positive(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value > 0):
        raise typer.BadParameter("it must be a number above 0.")
    return value


def listed(text: str | None) -> list[str] | None:
    """Commas inside brackets part one method's settings, and not the list."""
    if text is None:
        return None
    return [name.strip() for name in re.split(r",(?![^\[]*\])", text) if name.strip()]


Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder of public sets. [default: per user]")
]
Epochs = Annotated[int | None, typer.Option(metavar="N", help="At most this many epochs.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Another seed gives another model.")]
SampleRate = Annotated[
    float | None,
    typer.Option(metavar="HZ", callback=positive, help="For files that do not state theirs."),
]
Channel = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A name or a column number from 1; several as X,Y,Z."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
DeviceOption = Annotated[Device, typer.Option(help="auto takes a GPU if there is one.")]
PrecisionOption = Annotated[Precision, typer.Option(help="Of the products in training.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
MethodFile = Annotated[
    Path | None, typer.Option(metavar="FILE.py", help="Your own method, if the model is of one.")
]
