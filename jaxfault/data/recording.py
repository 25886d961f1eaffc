"""A signal with its facts, and where a set of them came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError

UNKNOWN = "unknown"
"""The verdict for what belongs to no known class; therefore never a label."""
LABELS = ("normal", "inner", "outer", "rolling_element")
"""Those of the public sets and the simulated rig."""

_HIGHEST_ORDER = {"bpfi": 100, "bpfo": 100, "bsf": 50, "ftf": 1}


@dataclass(frozen=True)
class FaultOrders:
    """Fault frequencies as multiples of shaft speed. `bsf` is the spin order, not twice it."""

    bpfi: float | None = None
    bpfo: float | None = None
    bsf: float | None = None
    ftf: float | None = None

    def mistake(self) -> str:
        """What is wrong with the first that cannot be an order; empty if all can."""
        for name, order in vars(self).items():
            if order and order >= _HIGHEST_ORDER[name]:
                return f"{name} {order:g} looks like Hz. Divide it by the shaft speed in Hz."
        return ""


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
