"""All that one window shows of a bearing, as a few numbers that grow with the evidence."""

from dataclasses import dataclass
from typing import NamedTuple

from jaxfault.common.arrays import Floats
from jaxfault.data.recording import FaultOrders
from jaxfault.methods.envelope.balls import ball_signs, roughness
from jaxfault.methods.envelope.combs import HARMONICS, Comb, find_combs, is_echo
from jaxfault.methods.envelope.shaft import Shaft, signs_of_turning
from jaxfault.methods.envelope.spectra import Spectra, spectra_of

_LEAST_REACH = 32  # orders


class Findings(NamedTuple):
    """A window's features, in decibels."""

    inner: float
    outer: float
    ball: float
    """The combs at the three fault orders that nothing else explains."""
    ball_signs: float
    on_shaft: float
    on_hum: float
    """The highest comb at a fault order that is also a shaft harmonic, or also mains hum."""
    free: float
    """The highest comb at any order that is not the shaft's, the mains' or the motor's."""
    roughness: float
    turning: float


@dataclass(frozen=True, eq=False)
class Examination:
    """A window's findings, with where they were made."""

    findings: Findings
    spectra: Spectra
    speed: float
    """The shaft's likeliest speed over the stated one."""
    combs: dict[str, Comb]
    """By the name of their finding."""


def impact_orders(orders: FaultOrders) -> tuple[float | None, ...]:
    """Impacts a revolution from an inner, an outer and a ball defect, which strikes both races."""
    orders = orders.completed()
    return orders.bpfi, orders.bpfo, orders.bsf and 2 * orders.bsf


def examine(window: Floats, sample_rate: float, rpm: float, orders: FaultOrders) -> Examination:
    """Examine one channel's window, given the stated speed and at least the two race orders."""
    shaft_hz, impacts, cage = rpm / 60, impact_orders(orders), orders.completed().ftf
    reach = max(_LEAST_REACH, 1.15 * len(HARMONICS) * max(filter(None, impacts)))
    spectra = spectra_of(window, sample_rate / shaft_hz, reach)
    shaft, combs = Shaft(spectra), find_combs(spectra, shaft_hz)
    free = combs.strongest_free(shaft.speeds())

    found = [combs.at(order, shaft.speeds(order)) if order else (Comb(),) * 3 for order in impacts]
    faults, on_shaft, on_hum = zip(*found, strict=True)
    faults = tuple(Comb() if is_echo(comb, free, spectra.turns) else comb for comb in faults)
    named = dict(zip(("inner", "outer", "ball"), faults, strict=True))
    named |= {"on_shaft": max(on_shaft), "on_hum": max(on_hum), "free": free}

    speed, ball = free.speed, impacts[-1]
    findings = Findings(
        **{name: comb.height for name, comb in named.items()},
        ball_signs=ball_signs(spectra, ball, cage, speed) if ball and cage else 0,
        roughness=roughness(spectra, 1, 7),
        turning=signs_of_turning(spectra, shaft_hz),
    )
    return Examination(findings, spectra, speed, named)
