"""One window's spectra in orders of the stated shaft speed, each line against the noise around it.

Bands and axes are set in orders and every level is a ratio, so neither gain nor sample rate
shows in the result.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np
from scipy import fft, ndimage

from jaxfault.common.arrays import Floats
from jaxfault.methods.envelope.drift import drift_of, resampled

LOWEST_BAND = 16
"""The order at which the first octave band starts. Below it, the shaft drowns the bearing."""
TRIMMED, FLATTENED = range(2)
"""Two treatments of the signal's tones. Trimming keeps a strictly periodic fault. Flattening them
to the noise keeps beats between shaft, gear and mains harmonics from passing for impacts."""

_TONE_LIMITS = (5, 1)  # of the two treatments, in multiples of the noise level
_PADDING = 2  # keeps a line that falls between two bins near its full height
_DYNAMIC_RANGE = 1e-3  # what lies further below the loudest noise is a filter's stop band
_RAYLEIGH_VARIANCE = 4 / math.pi - 1  # of the envelope of Gaussian noise, over its squared mean
_DECIBELS = 10 / math.log(10)
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Spectra:
    """Levels in decibels, on one axis of orders. Noise alone has a prominence of about 2.6."""

    turns: float
    """Revolutions in the window. Lines can be told apart if they lie 1 / turns orders apart."""
    vibration: Floats
    """(bins,): the prominence of the signal's own spectrum, 10 log(1 + power / floor)."""
    envelope: Floats
    """(treatments, bands, bins): the prominence of envelope spectra. Band 0 joins the others,
    which are the octaves from `LOWEST_BAND` up that hold anything."""
    excess: Floats
    """(bins,): band 0's flattened envelope spectrum, over what Gaussian noise would give."""

    @property
    def step(self) -> float:
        """Orders from one bin to the next."""
        return 1 / (_PADDING * self.turns)

    @cached_property
    def any_band(self) -> Floats:
        """(bins,): the highest prominence in any band's flattened envelope spectrum."""
        highest: Floats = self.envelope[FLATTENED].max(axis=0)
        return highest

    @property
    def orders(self) -> Floats:
        return self.step * np.arange(len(self.excess))


def spectra_of(window: Floats, samples_per_turn: float, reach: float) -> Spectra:
    """Whiten a window, split it into bands, and transform their envelopes up to order `reach`."""
    turns = len(window) / samples_per_turn
    centred = window - window.mean()
    scaled = (centred / (np.abs(centred).max() or 1)).astype(np.float32, copy=False)
    spectrum = fft.rfft(scaled * _taper(len(window)))
    bands, widths = _whitened_bands(spectrum, turns, narrowest=int(reach / 2 * turns) - 1)

    length = fft.next_fast_len(math.ceil(2 * reach * turns), real=True)
    envelopes = [_envelope(band, length) for band in bands]
    modulations = _modulation(np.stack([reduce(np.add, envelopes), *envelopes], axis=1))
    slow = fft.irfft(spectrum, length)
    # A band's mean envelope grows with the root of its width, and its variance stays the same.
    widths = np.append(np.sqrt(widths).sum() ** 2 / len(widths), widths)
    power = _power(modulations)
    usual_orders = power[FLATTENED, :, round(2 * _PADDING * turns) : round(12 * _PADDING * turns)]
    deepest = (usual_orders.sum(axis=-1) * widths).argmax()
    if (places := drift_of(modulations[FLATTENED, deepest], turns)) is not None:
        power, slow = _power(resampled(modulations, places)), resampled(slow, places)

    gaussian = float(_RAYLEIGH_VARIANCE / widths[0])
    excess = _DECIBELS * (np.log(power[FLATTENED, 0] / gaussian) + np.euler_gamma)
    vibration = _power(slow * _taper(length, 2))  # its tones would leak through a flat taper
    return Spectra(turns, _prominence(vibration, turns), _prominence(power, turns), excess)


def _whitened_bands(spectrum: Floats, turns: float, narrowest: int) -> tuple[list[Floats], Floats]:
    """Each octave that a filter has not emptied, as (treatments, bins), and the bins it fills."""
    magnitude = np.abs(spectrum) + _TINY
    edges = [edge := round(LOWEST_BAND * turns)]
    while 1.25 * (edge := 2 * edge) < len(spectrum):  # a sliver at the top joins the octave below
        # Octaves too narrow to carry two harmonics of the impacts are joined too.
        if min(edge - edges[-1], len(spectrum) - edge) >= narrowest:
            edges.append(edge)
    noise = _geometric_mean(magnitude, 6 * turns)
    level = np.maximum(noise, _DYNAMIC_RANGE * noise[edges[0] :].max())
    whitened = np.stack([spectrum * (1 / np.maximum(level, magnitude / k)) for k in _TONE_LIMITS])
    bands, fills = (np.split(each, edges, axis=-1)[1:] for each in (whitened, noise / level))
    shares = np.array([fill.mean() for fill in fills])
    live = np.flatnonzero(shares >= min(0.2, shares.max()))
    return [bands[i] for i in live], np.array([np.square(fills[i]).sum() for i in live])


def _envelope(band: Floats, length: int) -> Floats:
    """The magnitude of a band's analytic signal, in `length` samples.

    It is left unsquared, so that a few knocks do not outweigh a train of small impacts.
    """
    block = math.ceil(band.shape[-1] / length)
    magnitude: Floats = np.abs(fft.ifft(band, block * length, norm="forward"))
    if block > 1:
        magnitude = magnitude.reshape(-1, length, block) @ np.full(block, 1 / block, np.float32)
    return magnitude


def _modulation(envelopes: Floats) -> Floats:
    """The envelopes' relative departure from the taper that they all carry."""
    taper = _taper(envelopes.shape[-1])
    total = envelopes.sum(axis=-1, keepdims=True)
    departure: Floats = (envelopes - total * (taper / taper.sum())) * (1 / (total + _TINY))
    return departure


def _power(signals: Floats) -> Floats:
    power: Floats = np.abs(fft.rfft(signals, _PADDING * signals.shape[-1])) ** 2 + _TINY
    return power


def _prominence(power: Floats, turns: float) -> Floats:
    # Euler's constant turns the geometric mean of noise powers into their arithmetic mean.
    floor = _geometric_mean(power[..., ::_PADDING], 2 * turns) * math.exp(np.euler_gamma)
    floor = floor.repeat(_PADDING, axis=-1)[..., : power.shape[-1]]
    prominence: Floats = _DECIBELS * np.log(1 + power / floor)
    return prominence


def _geometric_mean(values: Floats, width: float) -> Floats:
    """Running, along the last axis. Nearly as deaf to lines as a median, and much quicker."""
    mean: Floats = np.exp(ndimage.uniform_filter1d(np.log(values), round(width), axis=-1))
    return mean


@lru_cache(maxsize=4)
def _taper(length: int, ramps: int = 32) -> Floats:
    """Flat, with raised-cosine ends of length / ramps: lines stay narrow, and leak little."""
    ramp = np.sin(np.linspace(0, np.pi / 2, length // ramps, dtype=np.float32)) ** 2
    return np.concatenate([ramp, np.ones(length - 2 * len(ramp), np.float32), ramp[::-1]])
