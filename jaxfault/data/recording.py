"""A signal with its facts, and where a set of them came from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError

UNKNOWN = "unknown"
"""The verdict for what belongs to no known class; therefore never a label."""
LABELS = ("normal", "inner", "outer", "rolling_element")
"""Those of the public sets and the simulated rig."""

_HIGHEST_ORDER = {"bpfi": 100, "bpfo": 100, "bsf": 50, "ftf": 1}
_ROUNDING = 0.11  # in the sum or difference of two orders that are given to one decimal


@dataclass(frozen=True)
class FaultOrders:
    """Fault frequencies as multiples of shaft speed. `bsf` is the spin order, not twice it."""

    bpfi: float | None = None
    bpfo: float | None = None
    bsf: float | None = None
    ftf: float | None = None

    def completed(self) -> Self:
        """With `bsf` and `ftf`, where they are missing, worked out from the two race orders.

        That `bsf` is for a contact angle of zero. At 40 degrees the true one is 23% lower.
        """
        if not (self.bpfi and self.bpfo):
            return self
        balls = self.bpfi + self.bpfo
        spin = _radial_spin(self.bpfi - self.bpfo, balls)
        return replace(self, bsf=self.bsf or spin, ftf=self.ftf or self.bpfo / balls)

    def mistake(self) -> str:
        """Why no bearing can have these orders; empty if one can."""
        for name, order in vars(self).items():
            if order and not order > 0:
                return f"{name} must be a positive number, and is {order:g}."
            if order and order >= _HIGHEST_ORDER[name]:
                return f"{name} {order:g} looks like Hz. Divide it by the shaft speed in Hz."
        return self._against_geometry(self.bpfi, self.bpfo) if self.bpfi and self.bpfo else ""

    def _against_geometry(self, bpfi: float, bpfo: float) -> str:
        balls, gap = bpfi + bpfo, bpfi - bpfo
        races = f"bpfi {bpfi:g} and bpfo {bpfo:g}"
        if gap < 0:
            return f"{races} look swapped: the inner race's order is never the lower one."
        # The gap is at most the balls' diameters together, over that of the circle they run on.
        if abs(balls - round(balls)) > _ROUNDING or balls < 3 or gap > math.pi + _ROUNDING:
            return (
                f"no bearing has {races}: they add up to the number of balls or rollers in a row, "
                "and differ by 3.14 at most. Give them in multiples of that bearing's shaft speed."
            )
        fastest = _radial_spin(gap - _ROUNDING, balls) or math.inf
        slowest = balls * (1 - (gap / balls) ** 2) / (2 * math.pi)
        if self.bsf and not 0.9 * slowest < self.bsf < 1.1 * fastest:
            return (
                f"no bearing with {races} has bsf {self.bsf:g}. Give the spin order, not twice "
                "it as some catalogues do, or leave it out to have it worked out."
            )
        # Where the outer ring is the one that turns, the cage goes at the inner race's share.
        if self.ftf and min(abs(self.ftf - race / balls) for race in (bpfi, bpfo)) > 0.03:
            return f"a bearing with {races} has ftf {bpfo / balls:.3f}, not {self.ftf:g}."
        return ""


def _radial_spin(gap: float, balls: float) -> float | None:
    """None for a thrust bearing, whose equal race orders say nothing of its balls' size."""
    ratio = gap / balls  # of a ball's diameter to the pitch diameter
    return (1 - ratio**2) / (2 * ratio) if gap > _ROUNDING else None


@dataclass(frozen=True, eq=False)
class Recording:
    """One measurement. Facts that are not known are empty or None.

    `signal` has the shape (samples,) for one channel, and (samples, channels) for several.
    """

    name: str
    signal: Floats
    sample_rate: float
    label: str = ""
    condition: str = ""
    bearing: str = ""
    machine: str = ""
    trial: str = ""
    rpm: float | None = None
    orders: FaultOrders = FaultOrders()
    resampled_from: float | None = None

    def __post_init__(self) -> None:
        # The extremes show any NaN, without a mask as long as the signal.
        if not np.isfinite([self.signal.min(initial=0), self.signal.max(initial=0)]).all():
            finite = np.isfinite(self.signal).reshape(len(self.signal), -1).all(axis=1)
            raise InputError(
                f"{self.name}: {np.count_nonzero(~finite):,} samples are NaN or infinite, the "
                f"first being sample {np.argmin(finite) + 1:,}. Cut that stretch out, or leave "
                "the recording out."
            )

    @property
    def channels(self) -> int:
        return 1 if self.signal.ndim == 1 else int(self.signal.shape[1])


class PrecutWindow(Recording):
    """A row of a table of windows. Its neighbours may have been cut from the same recording."""

    @property
    def cut_from(self) -> tuple[str, str]:
        """Its table, and the recording that it came from if the table names one."""
        return self.name.rpartition("#")[0], self.trial


def join_channels(
    names: Sequence[str], signals: Sequence[Floats], rates: Sequence[float]
) -> Floats:
    """The channels side by side as a recording's signal. One channel stays a vector."""
    if len({(len(signal), rate) for signal, rate in zip(signals, rates, strict=True)}) > 1:
        listing = ", ".join(
            f"{name!r} has {len(signal):,} samples at {rate:,.8g} Hz"
            for name, signal, rate in zip(names, signals, rates, strict=True)
        )
        raise InputError(f"its channels differ: {listing}. Choose ones of one rate and length.")
    return signals[0] if len(signals) == 1 else np.stack(signals, axis=1)


@dataclass(frozen=True)
class Provenance:
    """What a caption must say about one machine's recordings."""

    machine: str
    kind: Literal["real", "excerpt", "simulated"]
    credit: str = ""
