"""The signs of a damaged ball, which seldom makes a comb.

Its axis wanders, so the defect meets the races in bursts. They raise the envelope spectrum's floor,
most of all in humps around the defect's order, and they come and go with the cage.
"""

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.methods.envelope.spectra import FLATTENED, Spectra

_BIN_DEVIATION = 5.57  # dB: the standard deviation of one bin of noise
_HUMP_WIDTHS = np.array([0.03, 0.06, 0.12])  # to each side, as shares of the order
_SKID = 0.99  # a ball spins a little slower than geometry has it
_SMOOTH = 1  # dB of roughness, below which nothing more is looked for
_CAGE_SLIPS = np.linspace(0.97, 1.015, 24)
_CAGE_NOISE = 5  # dB that the search for cage lines finds in noise, give or take 1


def roughness(spectra: Spectra, low: float, high: float) -> float:
    """Decibels by which irregular impacts raise the floor between two orders over plain noise's."""
    return float(spectra.excess[round(low / spectra.step) : round(high / spectra.step) + 1].mean())


def ball_signs(spectra: Spectra, defect: float, cage: float, speed: float) -> float:
    """The lesser of the roughness at the defect's order and of what ties it to the balls.

    Either alone is common in sound machines. The tie is in standard deviations of chance.
    """
    defect, cage = speed * defect, speed * cage
    rough = roughness(spectra, 0.85 * defect, 1.15 * defect)
    if rough < _SMOOTH:
        return rough
    tie = max(_humps(spectra, _SKID * defect, speed), _cage_lines(spectra, cage, speed))
    return min(rough, tie)


def _humps(spectra: Spectra, order: float, speed: float) -> float:
    """How far the floor at the first two harmonics stands above the floor on both sides of them."""
    widths, flank = order * _HUMP_WIDTHS, 0.3 * order
    centres = np.add.outer([0, -speed, speed], [order, 2 * order])
    edges = np.add.outer(
        centres, np.column_stack([-widths - flank, -widths, widths, widths + flank])
    )
    bins = np.rint(np.maximum(edges, 0) / spectra.step).astype(int)
    sums = np.cumsum(spectra.excess[: bins.max() + 1])
    means = np.diff(sums.take(bins, mode="clip")) / np.maximum(np.diff(bins), 1)
    own, *shifted = means @ [-0.5, 1, -0.5]  # each of (harmonics, widths)
    # The skirts of shaft harmonics make humps too, but make them at every whole order.
    rise = (own - np.maximum(np.mean(shifted, axis=0), 0)).sum(axis=0)
    chance = _BIN_DEVIATION * np.sqrt((1 / widths + 1 / flank) / spectra.turns)
    return float((rise / chance).max())


def _cage_lines(spectra: Spectra, cage: float, speed: float) -> float:
    """How far the cage's harmonics stand above the shaft's, or else above noise.

    Where the shaft's are higher, a line at 0.4 orders is as likely a gearbox's slower shaft.
    """

    def highest_two(orders: Floats) -> float:
        bins = np.rint(np.outer(orders, np.arange(1, 5)) / spectra.step).astype(int)
        return float(np.sort(spectra.envelope[FLATTENED, 0, bins])[:, -2:].mean(axis=1).max())

    return highest_two(cage * _CAGE_SLIPS) - max(highest_two(np.array([speed])), _CAGE_NOISE)
