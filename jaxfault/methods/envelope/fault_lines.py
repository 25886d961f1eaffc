"""What the envelope spectra show at a bearing's fault orders, as one array of fixed shape.

For each fault type, a search finds the bands and the speeds at which its harmonics stand out most.
Each such candidate is then described by readings that tell a fault from its look-alikes.
"""

import numpy as np

from jaxfault.common.arrays import Floats, Ints
from jaxfault.data.recording import FaultOrders
from jaxfault.methods.envelope.spectra import EnvelopeSpectra, envelope_spectra, local_mean

HARMONICS = np.arange(1, 6)
FEATURE_SHAPE = (3, 4, 96)
"""Fault types, candidates and readings."""

_SCALES = np.linspace(0.95, 1.05, 161)  # slip, and a stated speed that is a few percent off
_MAINS_HZ = np.array([50, 60, 100, 120])
_USUAL_CAGE_ORDER = 0.4


def impact_orders(orders: FaultOrders) -> tuple[float | None, ...]:
    """Impacts a revolution from an inner, an outer and a ball defect, which strikes both races."""
    return orders.bpfi, orders.bpfo, orders.bsf and 2 * orders.bsf


def fault_features(windows: Floats, sample_rate: float, rpm: float, orders: FaultOrders) -> Floats:
    """Turn windows (n, samples) into float32 (n, *FEATURE_SHAPE); an unknown order reads zero."""
    features = np.zeros((len(windows), *FEATURE_SHAPE), np.float32)
    cage = _cage_order(orders)
    spectra = envelope_spectra(windows, sample_rate * 60 / rpm)
    textures, humps = _textures(spectra)
    # A defect passes through the load zone with the shaft or, on a ball, with the cage.
    for fault, (order, sideband) in enumerate(
        zip(impact_orders(orders), (1, 1, cage), strict=True)
    ):
        if order:
            band, scale = _candidates(spectra, order)
            at = _Reader(spectra.step, band, scale)
            by_view = [
                at(spectra.prominence, _line_pairs(order, sideband)).mean(axis=-1) / 2,
                at(spectra.prominence, np.array([sideband, 2 * sideband, cage, 2 * cage])) / 2,
                at(spectra.prominence, np.arange(1, 13)[None]).mean(axis=-1) / 2,
                np.log1p(1e4 * at(spectra.power, order * HARMONICS)) / 2,
                np.log(at(humps, order * HARMONICS)) / 2,
                textures[np.arange(len(band))[:, None], band],
            ]
            readings = np.concatenate(by_view, axis=-1).reshape(*band.shape, -1)
            features[:, fault] = np.dstack([readings, *_doubts(order, scale, rpm)])
    return features


def line_height(features: Floats) -> Floats:
    """For each window and fault type, the mean height of its best candidate's harmonics."""
    tones_cut = (FEATURE_SHAPE[-1] - 4) // 2  # where view 1 starts, the four doubts coming last
    harmonics = features[..., tones_cut : tones_cut + 5 * len(HARMONICS) : 5]
    height: Floats = harmonics.mean(axis=-1).max(axis=-1)
    return height


def _cage_order(orders: FaultOrders) -> float:
    if orders.ftf:
        return orders.ftf
    if orders.bpfi and orders.bpfo:
        return orders.bpfo / (orders.bpfi + orders.bpfo)
    return _USUAL_CAGE_ORDER


def _shaft_if_mistaken(order: float) -> float:
    """The shaft's true order, were the line at `order` merely one of its harmonics."""
    return order / max(round(order), 1)


def _line_pairs(order: float, sideband: float) -> Floats:
    """Around each harmonic: itself, two pairs of sidebands, shaft harmonics, and the half order."""
    reach = np.array([0, sideband, 2 * sideband, _shaft_if_mistaken(order)])
    offsets = np.vstack([np.outer(reach, [-1, 1]), np.full(2, -order / 2)])
    pairs: Floats = (order * HARMONICS[:, None, None] + offsets).reshape(-1, 2)
    return pairs


def _bins(orders: Floats, step: float, count: int) -> Ints:
    bins: Ints = np.minimum(np.rint(np.abs(orders) / step).astype(np.intp), count - 1)
    return bins


def _candidates(spectra: EnvelopeSpectra, order: float) -> tuple[Ints, Floats]:
    """Bands and speed scales (n, 4): for each view, the best of any band and of the joined one."""

    def comb(offset: float) -> Floats:
        teeth = np.outer(order * HARMONICS + offset, _SCALES)
        bins = _bins(teeth, spectra.step, spectra.prominence.shape[-1])
        heights: Floats = spectra.prominence.take(bins, axis=-1).sum(axis=-2)
        return heights

    score = comb(0) - ((_SCALES - 1) / 0.04) ** 2
    shaft = _shaft_if_mistaken(order)
    # A comb whose neighbours at shaft spacing are as high is likely the shaft's own.
    own = np.where(
        spectra.live[..., None, None], score - 0.3 * (comb(-shaft) + comb(shaft)), -np.inf
    )
    anywhere = own.swapaxes(1, 2).reshape(len(own), 2, -1).argmax(axis=-1)
    band, scale = np.divmod(np.hstack([anywhere, score[:, 0].argmax(axis=-1)]), len(_SCALES))
    return band, _SCALES[scale]


class _Reader:
    """Reads spectra at given orders, in each candidate's band and at its speed."""

    def __init__(self, step: float, band: Ints, scale: Floats) -> None:
        self.step, self.band, self.scale = step, band[..., None, None], scale[..., None, None]

    def __call__(self, spectra: Floats, orders: Floats | Ints) -> Floats:
        """Return (n, candidates, views, *orders.shape)."""
        bins = _bins(self.scale * orders.ravel(), self.step, spectra.shape[-1])
        window, view = np.arange(len(spectra))[:, None, None, None], np.arange(2)[:, None]
        values: Floats = spectra[window, self.band, view, bins]
        return values.reshape(*values.shape[:-1], *orders.shape)


def _textures(spectra: EnvelopeSpectra) -> tuple[Floats, Floats]:
    """Facts about each band as a whole, scaled to about ±1, and its spectrum's broad humps."""

    def span(values: Floats, low: float, high: float) -> Floats:
        return values[..., int(low / spectra.step) : int(high / spectra.step)]

    noise = span(spectra.floor, 6, 12).mean(axis=-1)
    textures = [
        4 * span(spectra.prominence, 0.5, 16).mean(axis=-1) - 2.4,  # dense lines hit by chance
        span(spectra.prominence, 1.5, 16).max(axis=-1) / 2,
        np.log(span(spectra.power, 0.03, 0.3).mean(axis=-1) / noise) / 2,  # comes and goes
        np.log(span(spectra.power, 0.3, 0.9).mean(axis=-1) / noise) / 2,
        np.log(span(spectra.floor, 0.5, 3).mean(axis=-1) / noise),
        np.log(noise / (2 * spectra.step) + 1e-5) / 2 + 3,
    ]
    # Balls slip so much that their lines spread into humps, which raise the floor with them.
    humps = local_mean(spectra.power, round(0.2 / spectra.step)) / noise[..., None]
    return np.stack(textures, axis=-1), np.maximum(humps, 0.01)


def _doubts(order: float, scale: Floats, rpm: float) -> list[Floats]:
    """How far off the stated speed a candidate is, and how near to mains hum and to the shaft."""
    from_mains = np.abs(scale[..., None] * order * rpm / 60 / _MAINS_HZ - 1).min(axis=-1)
    return [
        20 * np.abs(scale - 1),
        np.exp(-((from_mains / 0.004) ** 2)),
        np.full_like(scale, 2 * abs(order - round(order))),
        np.ones_like(scale),
    ]
