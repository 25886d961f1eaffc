"""What the spectra say of the shaft: how fast it turns, and whether it turns at all."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from jaxfault.common.arrays import Bools, Floats
from jaxfault.methods.envelope.spectra import LOWEST_BAND, Spectra

SPEED_RANGE = 0.115
"""In the logarithm: a stated speed that is 10% off, and 1% of slip."""
PRECISION = 0.3
"""With which a peak is placed, as a share of the resolution."""

_SPEEDS = np.exp(np.arange(-SPEED_RANGE, SPEED_RANGE, 0.001))
_UNLIKELY = (np.log(_SPEEDS) / 0.04) ** 2  # dB: stated speeds are usually within 4%
_HARMONICS = np.arange(1, 9)
_NOISE = 7  # dB of prominence, which noise seldom passes
_SEEN = 6  # dB over that, summed over the first two harmonics
_RULED_OUT = 25  # dB by which a speed may fit worse than the best
_MAINS_HZ = np.array([50, 60])
_MAINS_DRIFT = 0.0015
_LEAKAGE_BINS = 17  # over which one strong line spreads


class Speeds(NamedTuple):
    """The speeds at which the shaft may be turning, the likeliest first."""

    ratios: Floats
    """To the stated speed."""
    doubts: Floats
    """By how many decibels the shaft's harmonics fit worse than at the first."""
    seen: bool
    """Whether the first shows a line at once or twice itself."""


class Shaft:
    """The lines at the shaft's harmonics, in the signal and its envelope, at every trial speed."""

    def __init__(self, spectra: Spectra) -> None:
        bins = np.outer(_SPEEDS, _HARMONICS) / spectra.step
        # A cubic spline places a line between the bins. Noise must not pull it to one side.
        in_signal, in_envelope = (
            np.maximum(ndimage.map_coordinates(lines[: int(bins.max()) + 8], bins[None]), _NOISE)
            for lines in (spectra.vibration, spectra.any_band)
        )
        self._heights = (in_signal + in_envelope - 2 * _NOISE).astype(np.float64)

    def speeds(self, beside: float = 0) -> Speeds:
        """Candidates, judged without the harmonics nearest to a fault order `beside`.

        A fault's own lines would otherwise pull the speed until they were shaft harmonics.
        """
        nearest = round(beside)
        counted = _HARMONICS % nearest > 0 if nearest > 2 else True
        fit = self._heights @ (counted / _HARMONICS)
        peaks = np.flatnonzero(fit == ndimage.maximum_filter1d(fit, 3))  # and stretches of no line
        fit -= _UNLIKELY
        peaks = peaks[fit[peaks] > fit[peaks].max() - _RULED_OUT]
        peaks = peaks[np.argsort(-fit[peaks])]
        seen = bool(self._heights[peaks[0], :2].sum() > _SEEN)
        return Speeds(_SPEEDS[peaks], fit[peaks[0]] - fit[peaks], seen)


def is_shaft_harmonic(orders: Floats, turns: float) -> Bools:
    """Whether lines at these multiples of the true speed cannot be told from whole ones."""
    near: Bools = np.abs(orders - np.rint(orders)) < PRECISION / turns + 0.002 * orders
    return near


def is_mains_harmonic(hertz: Floats, seconds: float, every: int = 1) -> Bools:
    """Whether lines cannot be told from a multiple of `every` times the mains frequency."""
    spacing = every * _MAINS_HZ
    nearest = np.rint(hertz[:, None] / spacing) * spacing
    near = np.abs(hertz[:, None] - nearest) < PRECISION / seconds + _MAINS_DRIFT * nearest
    return np.asarray(near.any(axis=1))


def signs_of_turning(spectra: Spectra, shaft_hz: float) -> float:
    """The prominence of a line near once or twice the shaft speed, or else of the third highest.

    A machine at rest still shows noise, mains hum, and perhaps a tone or two from elsewhere.
    """

    def own_lines(prominence: Floats, every: int) -> Floats:
        highest = ndimage.maximum_filter1d(prominence, _LEAKAGE_BINS)
        peaks = np.flatnonzero((prominence == highest) & (prominence > _NOISE))
        orders = peaks * spectra.step
        hum = is_mains_harmonic(orders * shaft_hz, spectra.turns / shaft_hz, every)
        own, lines = peaks[~hum & (orders > 0.5)], np.zeros_like(prominence)
        lines[own] = prominence[own]
        return lines

    def near(order: float) -> slice:
        return slice(*(round(order * speed / spectra.step) for speed in _SPEEDS[[0, -1]]))

    # Magnetic forces, which modulate vibration, pulse at twice the mains frequency.
    modulation = spectra.any_band * (spectra.orders < LOWEST_BAND)  # which every band can hold
    lines = np.maximum(own_lines(spectra.vibration, 1), own_lines(modulation, 2))
    third_highest = np.sort(lines[lines > 0])[-3:-2]
    return float(max(lines[near(1)].max(), lines[near(2)].max(), *third_highest))
