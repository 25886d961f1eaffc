"""A report's figures of one kind as finished images, so that processes can share the drawing."""

import io
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxfault.report.captions import legend
from jaxfault.report.study import Study, studies
from jaxfault.report.tables.table import sentences
from jaxfault.results.combining import combined
from jaxfault.results.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("scores", "latent", "fits", "runs")
"""The modules here that draw, in the page's order. Their libraries are slow to import."""

_PIXELS_AN_INCH = 100
# A figure travels without its caption.
_STAMPS = {"simulated": "SIMULATED data", "excerpt": "An excerpt of the data set"}


class Image(NamedTuple):
    name: str
    width: int
    svg: bytes
    pdf: bytes


class DrawnGallery(NamedTuple):
    title: str
    caption: str
    images: list[Image]


def import_kind(kind: str) -> None:
    import_module(f"{__package__}.{kind}")


def draw_kind(
    runs: Sequence[Run], task: str | None, with_pdf: bool, kind: str
) -> list[list[DrawnGallery]]:
    """The galleries of each study and of each run, in the order in which a report has those."""
    from jaxfault.report.figures.drawing import house_style

    subjects: list[Any] = [each for own in combined(runs) for each in (*studies(own), *own.runs)]
    with house_style():
        return [
            [
                DrawnGallery(gallery.title, _caption(gallery.note, subject), images)
                for gallery in _galleries(kind, subject, task)
                if (images := [_image(subject, with_pdf, *named) for named in gallery.figures])
            ]
            for subject in subjects
        ]


def _galleries(kind: str, subject: Study | Run, task: str | None) -> Any:
    module = import_module(f"{__package__}.{kind}")
    match kind, subject:
        case "scores", Study():
            return module.score_galleries(subject)
        case "latent", Study():
            return module.latent_gallery(subject, task)
        case "fits", Study():
            return module.fit_galleries(subject)
        case "runs", Study():
            return [module.example_gallery(subject)]
        case "runs", Run():
            return module.run_galleries(subject)
    return []


def _caption(note: str, subject: Study | Run) -> str:
    if not isinstance(subject, Study):
        return note
    return sentences(note, *legend(map(subject.label, subject.illustrated)), subject.context.brief)


def _image(subject: Study | Run, with_pdf: bool, name: str, figure: "Figure") -> Image:
    from jaxfault.report.figures.drawing import UNDATED, lay_out

    if isinstance(subject, Study):
        name = f"{subject.name} {name}"
        kinds = {data.kind for data in subject.part.data}
        if stamp := "; ".join(words for kind, words in _STAMPS.items() if kind in kinds):
            figure.supxlabel(stamp, x=0.99, ha="right", fontsize=7, color="#666666")
    lay_out(figure)
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata=UNDATED[".svg"] | {"Creator": None})
    if with_pdf:
        figure.savefig(pdf, format="pdf", metadata=UNDATED[".pdf"])
    width = round(figure.get_figwidth() * _PIXELS_AN_INCH)
    return Image(name, width, svg.getvalue(), pdf.getvalue())
