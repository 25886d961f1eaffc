"""The look of every figure, and saving one. No window or global state of matplotlib is used."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from jaxfault.common.atomic import replacing
from jaxfault.common.errors import InputError
from jaxfault.report.tables.table import one_line

# Okabe and Ito's colours, which the colour-blind can tell apart; then the same, dashed.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#999999")
# For classes: those, and darker ones. With a marker each, no two of 91 classes look alike.
CLASS_COLOURS = (*COLOURS, "#882255", "#999933", "#332288", "#8c510a", "#44cccc")
CLASS_MARKERS = "os^DvP<"
_LEGEND_ROWS = 14
_TITLE_CHARACTERS = 30
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as $x$ is shown as typed
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.labelspacing": 0.35,
    "legend.markerscale": 1.3,
    "lines.linewidth": 1.3,
    "savefig.dpi": 150,
    "svg.fonttype": "none",
    "svg.hashsalt": "jaxfault",
    "pdf.fonttype": 42,  # journals refuse Type 3
}
UNDATED: dict[str, dict[str, None]] = {
    ".png": {},
    ".pdf": {"CreationDate": None},
    ".svg": {"Date": None},
}


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]]
    """x and y by name. The names make a legend, unless the only one is empty."""
    log_x: bool = False
    log_y: bool = False
    marker: str = ""


@dataclass(frozen=True)
class Gallery:
    """Figures of one kind, each drawn when it is asked for, with the name to save it under."""

    title: str
    note: str
    figures: Iterator[tuple[str, Figure]]


@contextmanager
def house_style() -> Iterator[None]:
    """To be held from making a figure to saving it."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Neither a script that the font lacks nor a very long label is worth a warning to users.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def new_figure(width: float, height: float, rows: int = 1, columns: int = 1) -> tuple[Figure, Any]:
    """A figure, and a flat array of its axes."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def lay_out(figure: Figure) -> None:
    """Once and for all, or each saving would draw the figure twice."""
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)


def short_lines(name: str) -> str:
    """A method's name as the title of a small figure, broken between its settings if it is long."""
    lines = [""]
    for piece in re.split(r"(?<=[\[,])", one_line(name)):
        if lines[-1] and len(lines[-1] + piece) > _TITLE_CHARACTERS:
            lines.append("")
        lines[-1] += piece
    return "\n".join(lines)


def draw_panel(axes: Axes, panel: Panel) -> None:
    lines = [axes.plot(x, y, marker=panel.marker, ms=3)[0] for x, y in panel.lines.values()]
    axes.set(title=one_line(panel.title), xlabel=panel.x_label, ylabel=panel.y_label)
    axes.grid(alpha=0.25)
    for name, wanted in ("x", panel.log_x), ("y", panel.log_y):
        if wanted:
            use_log_scale(axes, name)
    if any(panel.lines):
        add_legend(axes, lines, list(panel.lines))


def use_log_scale(axes: Axes, name: str) -> None:
    """With plain numbers on the ticks, since mathtext is off."""
    axes.set(**{f"{name}scale": "log"})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_formatter("{x:.7g}")
    if high < 30 * low:
        axis.set_minor_locator(LogLocator(subs=(2, 5)))
        axis.set_minor_formatter("{x:.7g}")
    else:
        axis.set_minor_formatter("")


def add_legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Beside the axes, where it hides nothing."""
    columns = 1 + (len(names) - 1) // _LEGEND_ROWS
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
    box = axes.legend(handles, ["x"] * len(names), **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(one_line(name))  # given to `legend`, a name that starts with _ may be dropped


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in UNDATED:
        raise InputError(f"{path} is no picture's name. End it in {', '.join(UNDATED)}.")


def save_figure(figure: Figure, path: Path) -> None:
    check_picture_name(path)
    with replacing(path) as draft:
        figure.savefig(draft, metadata=UNDATED[path.suffix.lower()])


def plot_curves(panels: Sequence[Panel], path: Path) -> None:
    """One panel above another."""
    with house_style():
        figure, all_axes = new_figure(8, 3 * len(panels), len(panels))
        for axes, panel in zip(all_axes, panels, strict=True):
            draw_panel(axes, panel)
        save_figure(figure, path)
