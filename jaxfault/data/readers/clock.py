"""Tell a time or index column from a signal, and read the sample rate off its stamps."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxfault.common.arrays import Floats
from jaxfault.data.readers.rates import COARSEST, PLAUSIBLE_HERTZ, RateClue, roundest

_UNITS = {
    1.0: r"s|secs?|seconds?|sek|\u0441|秒",
    1e-3: r"ms|msecs?|millis|milliseconds?|мс|毫秒",
    1e-6: r"[uµμ]s|[uµμ]secs?|micros|microseconds?",
    1e-9: r"ns|nsecs?|nanos|nanoseconds?",
    60.0: r"mins?|minutes?",
}
_ALWAYS_TIME = {"time", "timestamp", "datetime", "date"}
_TIME_WORDS = _ALWAYS_TIME | {"t", "ts", "times", "timestamps", "elapsed", "zeit", "tout"}
_OTHER_AXES = {"deg", "degrees", "rad", "angle", "rev", "m", "mm", "distance", "position"}
_FREQUENCY = re.compile(r"k?hz|cpm|f|fre[qck]u?(en.*|s)?|fréq.*|orders?|частота|.*(频率|周波数).*")
_FEWEST_TO_JUDGE = 8
_ENOUGH_TO_JUDGE = 100_000


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def _unit(name: str) -> float | None:
    """Seconds per unit, if the name has a unit of time ("m/s" is none)."""
    words = words_of(name)[::-1] if _says_time(name) else words_of(name)[-1:] * ("/" not in name)
    sizes = (size for word in words for size, unit in _UNITS.items() if re.fullmatch(unit, word))
    return next(sizes, None)


def _says_time(name: str) -> bool:
    return name == "X_Value" or not _TIME_WORDS.isdisjoint(words_of(name))


def says_frequency(name: str) -> bool:
    words = words_of(name.rpartition(".")[2])
    is_speed = not {"speed", "shaft", "motor", "rotation"}.isdisjoint(words)  # in a run-up
    return any(map(_FREQUENCY.fullmatch, words)) and not (is_speed or _says_time(name))


def is_axis(name: str, values: NDArray[Any], *, alone: bool) -> bool:
    """Vibration falls about as often as it rises; clocks and counters hardly ever fall.

    The name alone does not do: CWRU calls a signal `X105_DE_time`.
    """
    if values.dtype.kind in "mM" or "".join(words_of(name)) in {*_ALWAYS_TIME, "index"}:
        return True
    if (alone or len(values) < _FEWEST_TO_JUDGE) and not _says_time(name):
        return False
    head = values[:_ENOUGH_TO_JUDGE]
    rises = np.count_nonzero(head[1:] > head[:-1])
    falls = np.count_nonzero(head[1:] < head[:-1])
    # A dead sensor that steps once is no clock.
    return bool(rises > 20 * falls and (_says_time(name) or rises > len(head) / 1000 + 1))


def clock_clues(
    name: str, values: NDArray[Any], source: str, first: bool = False
) -> list[RateClue]:
    """What an axis says about the rate. `name` is empty where the file has no header.

    A table's `first` column is a time in any language, unless it is named as something else.
    """
    if first and not _says_time(name) and _unit(name) is None:
        name = "" if _OTHER_AXES.isdisjoint(words_of(name)) else name
    unit = _unit(name)
    if values.dtype.kind in "mM":
        values, unit = (values - values[0]) / np.timedelta64(1, "s"), 1.0
    elif name and unit is None and not _says_time(name):
        return [RateClue(source, (), doubt="is not named as a time, as 'time (s)' would be")]
    if not np.isfinite(values).all():
        doubt = f"has no time for sample {np.argmin(np.isfinite(values)) + 1:,}"
        return [RateClue(source, (), doubt=doubt)]
    elapsed = (values - values.min()).astype(np.float64)
    steps = np.diff(elapsed)
    if not (steps > 0).any():
        return [RateClue(source, (), doubt="does not advance")]
    if unit is None and np.median(steps[:_ENOUGH_TO_JUDGE]) == 1 and steps.min() > 0:
        return []  # It counts samples, whatever it is called.

    rounding = _rounding(values)
    jumped = _jumps(steps, rounding)
    step, jumps = float(steps[~jumped].mean()), int(jumped.sum())
    if not step > 0 or elapsed.max() < 4 * rounding:
        return [RateClue(source, (), doubt="is too coarse", jumps=jumps)]
    scatter = float(np.ptp(elapsed - step * np.arange(len(elapsed))))
    tolerance = scatter / (step * len(steps)) + 1e-9
    if jumps or scatter > step + 2 * rounding:
        # Uneven stamps still show a rate that is far off, if their unit is known.
        rough = (1 / (step * unit), len(steps) / (elapsed.max() * unit)) if unit else ()
        return [RateClue(source, rough, 0.25, "is not evenly spaced", jumps)]

    units = [unit] if unit else [1.0, 1e-3, 1e-6, 1e-9]
    readings = tuple(roundest(1 / (step * each), min(tolerance, COARSEST)) for each in units)
    if unit is None and not PLAUSIBLE_HERTZ[0] <= readings[0] <= PLAUSIBLE_HERTZ[1]:
        doubt = f"advances by {step:.6g} and names no unit, as 'time (ms)' would"
        return [RateClue(source, readings, tolerance, doubt)]
    return [RateClue(source, readings, tolerance, "is too coarse" if tolerance > COARSEST else "")]


def _rounding(values: NDArray[Any]) -> float:
    """The grid that the stamps were rounded to, judged at the end, where it is coarsest."""
    last = values[-200:].astype(np.float64)
    if values.dtype.kind != "f":
        return 1.0
    spacing = float(np.spacing(np.abs(values[-200:]).max()))
    for grid in 10.0 ** -np.arange(10):
        if np.abs(last - grid * np.round(last / grid)).max() <= 4 * spacing:
            return max(float(grid), spacing)
    return spacing


def _jumps(steps: Floats, rounding: float) -> NDArray[np.bool_]:
    """The steps that go back, or further on than rounding and the usual jitter explain."""
    last = steps[-_ENOUGH_TO_JUDGE:]
    usual = float(np.median(last))
    if usual > 0 and np.mean(np.abs(last - usual) < 0.01 * usual) > 0.99:
        rounding = 0.0  # The step is a whole number of grid units, so nothing was rounded.
    longest = max(usual + rounding, float(np.quantile(last, 0.9)))
    return (steps < 0) | (steps > 1.5 * longest)
