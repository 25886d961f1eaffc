"""The report as one HTML page that needs nothing else, and its figures as files for a paper."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from jaxfault.common.atomic import replacing, write_text
from jaxfault.report.figures.images import KINDS, Image, draw_kind
from jaxfault.report.formats.html import filled
from jaxfault.report.outline import outline
from jaxfault.results.combining import combined
from jaxfault.results.contents import note_drawn
from jaxfault.results.run import Run

_LONGEST_FILE_STEM = 120

Spread = Callable[..., Iterator[Any]]
"""As `map`, though it may start the calls at once in other processes."""


def write_page(runs: Sequence[Run], path: Path, spread: Spread = map) -> None:
    """Each figure is also saved as a PDF, in figures/ beside the page."""
    write_text(path, page(runs, path.parent / "figures", spread=spread))


def page(
    runs: Sequence[Run], figures: Path | None = None, task: str | None = None, spread: Spread = map
) -> str:
    """`task` is the one whose embeddings are drawn; by default, each suite's first."""
    # Copies, since these are sent off by another thread while the originals read their tables.
    copies = [replace(run) for run in runs]
    drawing = spread(partial(draw_kind, copies, task, figures is not None), KINDS)
    suites = combined(runs)
    outlined = list(outline(suites))
    by_subject = zip(*drawing, strict=True)
    sections = [
        (section, [] if subject is None else list(chain(*next(by_subject))))
        for section, subject in outlined
    ]
    if figures:
        _save([each for _, own in sections for gallery in own for each in gallery.images], figures)
    records = [run.record for suite in suites for run in suite.runs]
    return filled("page.html", records=records, sections=sections, base64=_in_base64)


def _in_base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")


def _save(images: Sequence[Image], folder: Path) -> None:
    """Each under a name of its own."""
    taken: Counter[str] = Counter()
    for image in images:
        stem = "-".join(re.findall(r"[a-z0-9]+", image.name.lower()))[:_LONGEST_FILE_STEM]
        taken[stem] += 1
        repeat = f"_{taken[stem]}" if taken[stem] > 1 else ""
        note_drawn(file := folder / f"{stem}{repeat}.pdf")
        with replacing(file) as draft:
            draft.write_bytes(image.pdf)
