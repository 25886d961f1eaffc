"""A profile's pictures: each stage against each size that was swept."""

from pathlib import Path

from jaxfault.profiling.measurements import Measurement, Profile
from jaxfault.report.figures.drawing import Panel, plot_curves

_SIZES = {
    "window": "Samples in a window",
    "batch": "Windows in a batch",
    "stack": "Stacked seeds",
    "references": "References",
}


def plot_profile(profile: Profile, folder: Path) -> None:
    """A picture a stage, named after it."""
    by_stage: dict[str, list[Measurement]] = {}
    for each in profile.measurements:
        by_stage.setdefault(each.case.stage, []).append(each)
    for stage, measurements in by_stage.items():
        panels = [
            Panel(stage, label, "Windows a second", lines, log_x=True, log_y=True, marker="o")
            for size, label in _SIZES.items()
            if (lines := _lines(measurements, size))
        ]
        if graphs := [each for each in measurements if each.recall is not None]:
            curves = {
                f"{references:,} references": (
                    [each.recall or 0 for each in graphs if each.case.references == references],
                    [m.windows_per_second for m in graphs if m.case.references == references],
                )
                for references in dict.fromkeys(each.case.references for each in graphs)
            }
            panels.append(
                Panel("approximate search", "Recall", "Windows a second", curves, marker="o")
            )
        if panels:
            plot_curves(panels, folder / f"{stage}.png")


def _lines(measurements: list[Measurement], size: str) -> dict[str, tuple[list[int], list[float]]]:
    """For each method, the cases that differ from its first in this size alone."""
    lines = {}
    for method in dict.fromkeys(each.case.method for each in measurements):
        own = [each for each in measurements if each.case.method == method]
        fixed = [other for other in (*_SIZES, "width") if other != size]
        points = sorted(
            (getattr(each.case, size), each.windows_per_second)
            for each in own
            if all(getattr(each.case, other) == getattr(own[0].case, other) for other in fixed)
        )
        if len(points) > 1:
            lines[method] = [x for x, _ in points], [y for _, y in points]
    return lines
