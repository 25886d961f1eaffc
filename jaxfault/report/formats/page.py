"""The report as one HTML page that needs nothing else, and its figures as files for a paper."""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from jaxfault.common.atomic import write_text
from jaxfault.report.captions import legend
from jaxfault.report.figures.drawing import Gallery, house_style, lay_out, save_figure
from jaxfault.report.figures.fits import fit_galleries
from jaxfault.report.figures.latent import latent_gallery
from jaxfault.report.figures.runs import example_gallery, run_galleries
from jaxfault.report.figures.scores import score_galleries
from jaxfault.report.formats.html import filled
from jaxfault.report.outline import outline
from jaxfault.report.study import Study
from jaxfault.report.tables.table import sentences
from jaxfault.results.combining import combined
from jaxfault.results.contents import note_drawn
from jaxfault.results.run import Run

_PIXELS_AN_INCH = 100
_LONGEST_FILE_STEM = 120
# A figure travels without its caption.
_STAMPS = {"simulated": "SIMULATED data", "excerpt": "An excerpt of the data set"}


def write_page(runs: Sequence[Run], path: Path) -> None:
    """Each figure is also saved as a PDF, in figures/ beside the page."""
    write_text(path, page(runs, path.parent / "figures"))


def page(runs: Sequence[Run], figures: Path | None = None, task: str | None = None) -> str:
    """`task` is the one whose embeddings are drawn; by default, each suite's first."""
    suites, press, sections = combined(runs), _Press(figures), []
    with house_style():
        for section, subject in outline(suites):
            galleries = [
                {"title": gallery.title, "caption": _caption(gallery, subject), "images": images}
                for gallery in _galleries(subject, task)
                if (images := [press.image(subject, *named) for named in gallery.figures])
            ]
            sections.append((section, galleries))
    records = [run.record for suite in suites for run in suite.runs]
    return filled("page.html", records=records, sections=sections)


def _galleries(subject: Study | Run | None, task: str | None) -> Iterator[Gallery]:
    if isinstance(subject, Study):
        yield from score_galleries(subject)
        yield from fit_galleries(subject)
        yield from latent_gallery(subject, task)
        yield example_gallery(subject)
    elif subject:
        yield from run_galleries(subject)


def _caption(gallery: Gallery, subject: Study | Run | None) -> str:
    if not isinstance(subject, Study):
        return gallery.note
    marks = legend(map(subject.label, subject.illustrated))
    return sentences(gallery.note, *marks, subject.context.brief)


@dataclass
class _Press:
    """Turns each figure into an image for the page and a file, under a name of its own."""

    folder: Path | None
    taken: Counter[str] = field(default_factory=Counter)

    def image(self, subject: Study | Run | None, name: str, figure: Figure) -> dict[str, object]:
        if isinstance(subject, Study):
            name = f"{subject.name} {name}"
            kinds = {data.kind for data in subject.part.data}
            if stamp := "; ".join(words for kind, words in _STAMPS.items() if kind in kinds):
                figure.supxlabel(stamp, x=0.99, ha="right", fontsize=7, color="#666666")
        lay_out(figure)
        drawing = io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
        if self.folder:
            stem = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:_LONGEST_FILE_STEM]
            self.taken[stem] += 1
            repeat = f"_{self.taken[stem]}" if self.taken[stem] > 1 else ""
            note_drawn(file := self.folder / f"{stem}{repeat}.pdf")
            save_figure(figure, file)
        return {
            "name": name,
            "svg": base64.b64encode(drawing.getvalue()).decode("ascii"),
            "width": round(figure.get_figwidth() * _PIXELS_AN_INCH),
        }
