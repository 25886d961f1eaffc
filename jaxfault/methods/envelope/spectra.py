"""Envelope spectra in orders of shaft speed, each line measured against the noise around it.

Bands and axes are set in orders and every level is a ratio, so neither gain nor sample rate
shows in the result.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from jaxfault.common.arrays import Bools, Floats

LOWEST_BAND = 16
"""The order at which the first octave band starts. Below it, the shaft drowns the bearing."""

_ENVELOPE_RATE = 96  # samples a revolution, so spectra reach order 48
_PADDING = 2  # keeps a line that falls between two bins near its full height
_TONE_LIMITS = (5, 1)  # of the two views, in multiples of the noise level
_DYNAMIC_RANGE = 1e-3  # what lies further below the loudest noise is a filter's stop band
_TINY = 1e-12


@dataclass(frozen=True)
class EnvelopeSpectra:
    """Arrays of (windows, bands, views, orders).

    Band 0 joins the others, which are octaves from `LOWEST_BAND` to the Nyquist frequency. View 0
    trims the signal's tones, and so keeps a strictly periodic fault. View 1 cuts them down to the
    noise, so that beats between shaft, gear and mains harmonics do not pass for impacts.
    """

    step: float  # orders from one bin to the next
    power: Floats  # relative to the mean envelope: a depth of modulation
    floor: Floats  # the power of the noise around each bin
    prominence: Floats  # log(1 + power / floor)
    live: Bools  # (windows, bands): false for a band that a filter or upsampling has left empty


def envelope_spectra(windows: Floats, samples_per_turn: float) -> EnvelopeSpectra:
    """Whiten `windows` (n, samples), split them into bands, and transform the bands' envelopes."""
    turns = windows.shape[-1] / samples_per_turn
    spectrum = _spectrum(windows)
    magnitude = np.abs(spectrum) + _TINY
    edges = [round(LOWEST_BAND * turns)]
    while 2.5 * edges[-1] < spectrum.shape[-1]:  # a sliver at the top joins the octave below it
        edges.append(2 * edges[-1])

    noise = _geometric_mean(magnitude, round(6 * turns))
    faintest = _DYNAMIC_RANGE * noise[:, edges[0] :].max(axis=-1, keepdims=True)
    level = np.maximum(noise, faintest)
    views = np.stack(
        [spectrum * (1 / np.maximum(level, magnitude / limit)) for limit in _TONE_LIMITS], axis=1
    )
    filled = [band.mean(axis=-1) > 0.2 for band in np.split(noise / level, edges, -1)[1:]]
    live = np.stack([np.full(len(windows), True), *filled], axis=1)

    length = fft.next_fast_len(math.ceil(_ENVELOPE_RATE * turns), real=True)
    envelopes = np.stack([_envelope(band, length) for band in np.split(views, edges, -1)[1:]], 1)
    envelopes *= live[:, 1:, None, None]
    power = _modulation(np.concatenate([envelopes.sum(axis=1, keepdims=True), envelopes], axis=1))
    # Euler's constant turns the geometric mean of noise powers into their arithmetic mean.
    floor = _geometric_mean(power, round(2 * _PADDING * turns)) * math.exp(np.euler_gamma)
    return EnvelopeSpectra(1 / (_PADDING * turns), power, floor, np.log1p(power / floor), live)


def local_mean(values: Floats, width: int) -> Floats:
    """The running mean over `width` bins of the last axis."""
    from scipy.ndimage import uniform_filter1d

    mean: Floats = uniform_filter1d(values, width, axis=-1)
    return mean


def _geometric_mean(values: Floats, width: int) -> Floats:
    """Nearly as deaf to lines as a running median, and much quicker."""
    return np.exp(local_mean(np.log(values), width))


def _spectrum(windows: Floats) -> Floats:
    centred = windows - windows.mean(axis=-1, keepdims=True)
    peak = np.abs(centred).max(axis=-1, keepdims=True)
    scaled = (centred / np.where(peak > 0, peak, 1)).astype(np.float32, copy=False)
    spectrum: Floats = fft.rfft(scaled * _taper(windows.shape[-1]))
    return spectrum


def _envelope(band: Floats, length: int) -> Floats:
    """The magnitude of a band's analytic signal, in `length` samples.

    It is left unsquared, so that a few knocks do not outweigh a train of small impacts.
    """
    excess = math.ceil(band.shape[-1] / length)
    magnitude = np.abs(fft.ifft(band, excess * length, norm="forward"))
    block_mean = np.full(excess, 1 / excess, np.float32)
    envelope: Floats = magnitude.reshape(*band.shape[:-1], length, excess) @ block_mean
    return envelope


def _modulation(envelopes: Floats) -> Floats:
    """Power spectra of the envelopes' relative departure from the taper that they all carry."""
    length = envelopes.shape[-1]
    taper = _taper(length)
    total = envelopes.sum(axis=-1, keepdims=True)
    departure = (envelopes - total * (taper / taper.sum())) * (1 / (total + _TINY))
    power: Floats = np.abs(fft.rfft(departure, _PADDING * length)) ** 2 + _TINY
    return power


def _taper(length: int) -> Floats:
    """Flat, with raised-cosine ends: lines stay narrow, and strong tones leak little."""
    ramp = np.sin(np.linspace(0, np.pi / 2, length // 32, dtype=np.float32)) ** 2
    return np.concatenate([ramp, np.ones(length - 2 * len(ramp), np.float32), ramp[::-1]])
