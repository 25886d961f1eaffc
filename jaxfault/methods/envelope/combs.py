"""Combs: series of harmonics in an envelope spectrum, as a train of impacts makes them."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from jaxfault.common.arrays import Bools, Floats, Ints
from jaxfault.methods.envelope.shaft import (
    PRECISION,
    SPEED_RANGE,
    Speeds,
    is_mains_harmonic,
    is_shaft_harmonic,
)
from jaxfault.methods.envelope.spectra import TRIMMED, Spectra

HARMONICS = np.arange(1, 5)
STRONGER = 4
"""Decibels by which a comb at no stated order must exceed what would name a fault, to count."""

_LOWEST_ORDER = 1.5
_LINE = 6.5  # dB that a fundamental needs for its comb to be looked at
_BEATS = 3  # dB that beats between trimmed tones add to a sound machine's combs
_TWO_ALONE = 4  # dB more that two harmonics need, to be as unlikely by chance as four
_SIDELOBES = 8  # dB: a comb that far below a close neighbour is its leakage
_USUAL_SLIP = 0.015  # costs a decibel, and twice as much costs four
_SPEED_WEIGHT = 0.75
# A comb that the shaft or the mains explains must be this many decibels higher to raise a doubt,
# unless it is as close to the fault order as the speed is known.
_EXPLAINED = 7
# An induction motor's supply modulates it at these orders, raised by the motor's slip.
_SUPPLY_ORDERS = np.array([2, 4, 6, 12])
_MOTOR_SLIP = 0.025


class Comb(NamedTuple):
    height: float = 0
    """Decibels, less what it costs to explain the comb as it is being explained."""
    order: float = 0
    """Its spacing, in multiples of the stated speed."""
    speed: float = 1
    """The true speed that the explanation takes, over the stated one."""
    spectrum: int = 0
    """Which envelope spectrum shows it, counting through treatments and bands."""


@dataclass(frozen=True, eq=False)
class Combs:
    """Every comb of a window, whatever its cause."""

    orders: Floats
    heights: Floats
    """The mean prominence of the first harmonics, in the band where it is greatest."""
    rows: Ints
    """Which envelope spectrum shows each."""
    hum: Bools
    turns: float

    def at(self, order: float, speeds: Speeds) -> tuple[Comb, Comb, Comb]:
        """The best comb at a fault order: free of other causes, on a shaft harmonic, and on hum."""
        kept = np.abs(np.log(self.orders / order)) <= SPEED_RANGE
        if not kept.any():
            return Comb(), Comb(), Comb()
        near = Combs(
            self.orders[kept], self.heights[kept], self.rows[kept], self.hum[kept], self.turns
        )
        true_orders = near.orders[:, None] / speeds.ratios
        slip = true_orders / order - 1
        heights = near.heights[:, None] - _SPEED_WEIGHT * speeds.doubts - (slip / _USUAL_SLIP) ** 2
        explained = heights - np.minimum((slip * self.turns / PRECISION) ** 2, _EXPLAINED)
        shaft, hum = is_shaft_harmonic(true_orders, self.turns), near.hum[:, None]
        return (
            near._best(heights * ~(shaft | hum), speeds),
            near._best(explained * shaft, speeds),
            near._best(explained * hum, speeds),
        )

    def strongest_free(self, speeds: Speeds) -> Comb:
        """The highest comb that is not the shaft's, the mains' or the motor's, at any order."""
        true_orders = self.orders[:, None] / speeds.ratios[0]
        motor_slip = true_orders / _SUPPLY_ORDERS - 1
        supply = ((motor_slip > 0) & (motor_slip < _MOTOR_SLIP)).any(axis=1) | self.hum
        explained = (speeds.seen & is_shaft_harmonic(true_orders, self.turns)) | supply[:, None]
        return self._best(self.heights[:, None] * ~explained, speeds)

    def _best(self, heights: Floats, speeds: Speeds) -> Comb:
        if heights.max(initial=0) <= 0:
            return Comb(speed=float(speeds.ratios[0]))
        comb, speed = np.unravel_index(heights.argmax(), heights.shape)
        place = float(self.orders[comb]), float(speeds.ratios[speed]), int(self.rows[comb])
        return Comb(float(heights[comb, speed]), *place)


def find_combs(spectra: Spectra, shaft_hz: float) -> Combs:
    """The peaks of comb height, over every spacing whose first two harmonics the spectra reach."""
    bins = spectra.envelope.shape[-1]
    lines = spectra.envelope.reshape(-1, bins)
    lowest = round(_LOWEST_ORDER / spectra.step)
    row, line = np.divmod(np.flatnonzero(lines[:, lowest : bins // 2] > _LINE), bins // 2 - lowest)
    # Spacings are tried in quarters of a bin, so that the fourth harmonic meets every bin.
    quarters = (4 * (lowest + line)[:, None] + np.arange(-2, 2)).ravel()
    row = row.repeat(4)
    teeth = lines.take(row * bins + np.minimum((np.outer(HARMONICS, quarters) + 2) // 4, bins - 1))
    # Impacts put the most into their fundamental. Without this limit, a comb at twice the order
    # would count for half of one.
    teeth = np.minimum(teeth, teeth[0])
    # A narrow resonance, or a high rate of impacts, leaves only the first two.
    heights = np.maximum(teeth.mean(axis=0), teeth[:2].mean(axis=0) - _TWO_ALONE)
    heights[row // spectra.envelope.shape[1] == TRIMMED] -= _BEATS

    peaks = _peaks(quarters, heights, resolution=round(4 / spectra.turns / spectra.step))
    orders = quarters[peaks] * spectra.step / 4
    hertz, seconds = orders * shaft_hz, spectra.turns / shaft_hz
    # A buzz repeats at the mains frequency itself, or at an even multiple of it.
    hum = is_mains_harmonic(np.where(hertz < 70, 2 * hertz, hertz), seconds, every=2)
    return Combs(orders, heights[peaks], row[peaks], hum, spectra.turns)


def _peaks(places: Ints, heights: Floats, resolution: int) -> Bools:
    """The heights that no neighbour within the resolution passes, and that are no leakage."""
    highest = np.zeros(places.max(initial=0) + 1, heights.dtype)
    np.maximum.at(highest, places, heights)
    near, around = (ndimage.maximum_filter1d(highest, k * resolution + 1)[places] for k in (1, 6))
    peaks: Bools = (heights == near) & (heights >= around - _SIDELOBES)
    return peaks


def is_echo(comb: Comb, source: Comb, turns: float) -> bool:
    """Whether a comb lies on a stronger one's second harmonic or on its shaft sidebands."""
    return source.height > comb.height + STRONGER and any(
        abs(harmonic * source.order + sideband * source.speed - comb.order) < harmonic / turns
        for harmonic, sideband in product((1, 2), range(-2, 3))
        if (harmonic, sideband) != (1, 0)
    )
