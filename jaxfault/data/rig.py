"""A simulated test rig: the data that is always at hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.data.recording import LABELS, FaultOrders, Provenance, Recording
from jaxfault.data.spec import DataSpec, RigSpec

SAMPLE_RATE = 12_000.0
RPM = {"S0": 1800.0, "S1": 1700.0, "S2": 1600.0, "S3": 1500.0}
ORDERS = FaultOrders(bpfi=5.4152, bpfo=3.5848, bsf=2.3568, ftf=0.3983)  # a 6205

_SLIP = 0.01  # standard deviation of the gap between impacts, as a share of the gap
_SEVERITY_RPM = 1800.0


@dataclass(frozen=True)
class Bearing:
    """What stays the same when one bearing runs again. Levels are relative to the noise's RMS."""

    label: str
    """`normal`, `inner`, `outer` or `rolling_element`; several faults are joined by `+`."""
    resonance: float = 3000.0
    """The frequency, in Hz, that an impact rings. Keep it below half the sample rate."""
    damping: float = 0.04
    severity: float = 1.0
    """The RMS of each fault's ringing at 1,800 rpm. It grows in proportion to the speed."""
    harmonics: tuple[float, ...] = (0.6, 0.3, 0.15)
    """Amplitudes at 1, 2, 3, ... times the shaft speed."""

    @classmethod
    def draw(cls, label: str, rng: np.random.Generator) -> Self:
        """A bearing whose resonance and imbalance say nothing about its label."""
        return cls(
            label,
            resonance=rng.uniform(1500, 4800),
            damping=rng.uniform(0.03, 0.06),
            severity=rng.uniform(0.8, 1.6),
            harmonics=tuple(rng.uniform(0.8, 1.2, 5) * 0.5 / np.arange(1, 6)),
        )


def simulate_signal(
    bearing: Bearing,
    *,
    rpm: float | Sequence[float] = 1800.0,
    seconds: float = 2.0,
    sample_rate: float = SAMPLE_RATE,
    orders: FaultOrders = ORDERS,
    seed: int | np.random.Generator = 0,
) -> Floats:
    """White noise, shaft harmonics and the ringing of each fault's impacts, as float32.

    Several values of `rpm` are evenly spaced in time, and the speed ramps between them.
    """
    rng = np.random.default_rng(seed)
    samples = round(seconds * sample_rate)
    knots = np.atleast_1d(rpm)
    speed = np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)
    turns = np.cumsum(speed) / 60 / sample_rate
    signal = rng.standard_normal(samples)
    for multiple, amplitude in enumerate(bearing.harmonics, start=1):
        signal += amplitude * np.sin(2 * np.pi * (multiple * turns + rng.random()))
    for fault in bearing.label.split("+"):
        if fault != "normal":
            ringing = _ring(_impacts(fault, orders, turns, rng), bearing, sample_rate)
            signal += bearing.severity * speed / _SEVERITY_RPM * ringing
    return signal.astype(np.float32)


def _impacts(fault: str, orders: FaultOrders, turns: Floats, rng: np.random.Generator) -> Floats:
    """The force on each sample, where `turns` is the shaft's angle at each sample."""
    # How often the defect is struck, and how often it passes through the load zone, each turn.
    # A ball's defect strikes both races in one spin, and travels with the cage.
    strikes, passes = {
        "outer": (orders.bpfo, 0.0),
        "inner": (orders.bpfi, 1.0),
        "rolling_element": (orders.bsf and 2 * orders.bsf, orders.ftf),
    }[fault]
    if strikes is None or passes is None:
        raise ValueError(f"{orders} lacks the orders of a fault of type {fault!r}")
    count = int(1.1 * strikes * turns[-1]) + 2
    angles = (np.cumsum(rng.normal(1, _SLIP, count)) - rng.random()) / strikes
    load = 1 + 0.8 * np.cos(2 * np.pi * (passes * angles + rng.random()))
    force = load * rng.lognormal(0, 0.2, count)
    struck = np.bincount(np.searchsorted(turns, angles), force, len(turns))
    return struck[: len(turns)].astype(float)


def _ring(force: Floats, bearing: Bearing, sample_rate: float) -> Floats:
    """The response of one damped mode, scaled to unit RMS."""
    size = 1 << len(force).bit_length()  # a power of two is several times quicker
    ratio = np.fft.rfftfreq(size, 1 / sample_rate) / bearing.resonance
    mode = ratio / (1 - ratio**2 + 2j * bearing.damping * ratio)
    response = np.fft.irfft(np.fft.rfft(force, size) * mode, size)[: len(force)]
    return response / (response.std() or 1.0)


def simulate_rig(spec: DataSpec) -> tuple[Provenance, Iterator[Recording]]:
    """Every bearing of the rig at every speed, for a spec that sets `simulated`."""
    if spec.simulated is None:
        raise ValueError(f"{spec.name} is not a simulated machine")
    return Provenance(spec.name, "simulated"), _recordings(spec.simulated, spec.name)


def _recordings(rig: RigSpec, machine: str) -> Iterator[Recording]:
    for kind, label in enumerate(LABELS):
        for number in range(1, rig.bearings + 1):
            # A stream for each bearing, so that adding bearings leaves the others as they were.
            rng = np.random.default_rng([rig.seed, kind, number])
            bearing = Bearing.draw(label, rng)
            for condition, rpm in RPM.items():
                yield Recording(
                    name=f"{label}_{number}_{condition}",
                    signal=simulate_signal(bearing, rpm=rpm, seconds=rig.seconds, seed=rng),
                    sample_rate=SAMPLE_RATE,
                    label=label,
                    condition=condition,
                    bearing=f"{label}_{number}",
                    machine=machine,
                    rpm=rpm,
                    orders=ORDERS,
                )
