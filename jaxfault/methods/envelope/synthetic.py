"""Random simulated machines, healthy and faulty, for the `envelope` method to train on.

One rig's healthy bearing cannot teach what else puts lines into an envelope spectrum. These
machines do: rubs, gears, mains hum, inverters and knocks, with many geometries and a wrong speed.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy import fft

from jaxfault.common.arrays import Floats, Ints
from jaxfault.common.cache import cached_arrays
from jaxfault.data.recording import FaultOrders
from jaxfault.methods.envelope.fault_lines import fault_features, line_height

_NORMAL, _INNER, _OUTER, _BALL = range(4)
_SHAPES = ((20, 128), (20, 400), (20, 1200), (32, 320), (48, 256), (64, 128), (64, 320), (64, 640))
"""Revolutions in a window, and samples in a revolution."""
_REAL_ROWS_PER_CLASS = 300
_SIMULATED_ROWS = 3000
MOST_ROWS = _SIMULATED_ROWS + 4 * _REAL_ROWS_PER_CLASS
_VISIBLE = 1.0  # the search finds lines about 0.65 high in noise alone


def training_rows(features: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Real rows, evened out to one number a class, followed by the simulated ones.

    A race fault's window that shows no lines is left out: all it could teach is to recognise
    its rig. Ball faults stay, because their lines are seldom sharp.
    """
    heights = line_height(features)[np.arange(len(labels)), labels - 1]
    useful = ~np.isin(labels, (_INNER, _OUTER)) | (heights > _VISIBLE)
    # Nor can a fault be learnt from a recording that does not give its order.
    useful &= (labels == _NORMAL) | features[np.arange(len(labels)), labels - 1].any(axis=(1, 2))
    simulated, simulated_labels = _kept_synthetic_rows()
    chosen = np.zeros(0, np.intp)
    for label in np.unique(labels[useful]):
        rows = np.flatnonzero(useful & (labels == label))
        spread = np.arange(_REAL_ROWS_PER_CLASS) * len(rows) // _REAL_ROWS_PER_CLASS
        chosen = np.append(chosen, rows[spread])
    return np.concatenate([features[chosen], simulated]), np.append(
        labels[chosen], simulated_labels
    )


@cache
def _kept_synthetic_rows() -> tuple[Floats, Ints]:
    """They take ten seconds, so they are kept on disk, under a digest of their code."""
    files = (Path(__file__).with_name(f"{n}.py") for n in ("synthetic", "fault_lines", "spectra"))
    digest = sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
    features, labels = cached_arrays(f"synthetic-{digest}", lambda: synthetic_rows(_SIMULATED_ROWS))
    return features, labels


def synthetic_rows(count: int) -> tuple[Floats, Ints]:
    """Features of one window from each of `count` machines, and labels as places in `LABELS`."""
    rng = np.random.default_rng(0)
    labels = np.resize([_NORMAL, _INNER, _OUTER, _BALL, _NORMAL], count)
    return np.concatenate([_Machine(rng).features(label) for label in labels]), labels


class _Machine:
    """A machine drawn at random. Frequencies are in orders."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.revolutions, self.rate = _SHAPES[rng.integers(len(_SHAPES))]
        self.clock = np.arange(self.revolutions * self.rate, dtype=np.float32) / self.rate
        self.angle = self.clock + self.drift(self.between(0.001, 0.02), every=12)
        self.shaft_hz = self.between(8, 60)
        balls = int(rng.choice([7, 8, 8, 8, 9, 9, 9, 10, 11, 12, 13, 16]))
        ratio = rng.uniform(1.5, 2.1) / balls  # of ball diameter to pitch diameter
        cage = (1 - ratio) / 2
        spin = (1 - ratio**2) / (2 * ratio)
        self.orders = FaultOrders(balls * (1 - cage), balls * cage, spin, cage)
        self.impact_orders, self.cage = (balls * (1 - cage), balls * cage, 2 * spin), cage

    def features(self, label: int) -> Floats:
        signal = self.background() + self.disturbances()
        if label != _NORMAL:
            signal += self.between(0.5, 8) * self.defect(label)
        else:  # sound bearings, too, often show a trace of a race's order
            for race in (_INNER, _OUTER):
                if self.rng.random() < 0.35:
                    signal += self.rng.uniform(0.1, 0.4) * self.defect(race)
            if self.rng.random() < 0.1:  # a tone so clean that its leakage hides the noise
                signal += self.between(30, 1e5) * self.wave(self.between(1, 40))
        stated_rpm = 60 * self.shaft_hz * (1 + np.clip(self.rng.normal(0, 0.018), -0.045, 0.045))
        return fault_features(signal[None], self.shaft_hz * self.rate, stated_rpm, self.orders)

    def defect(self, label: int) -> Floats:
        order = self.impact_orders[label - 1]
        spacing = self.cage if label == _BALL else 1
        depth = self.between(0.05, 1) if label == _OUTER else self.rng.uniform(0.4, 1.5)
        load = np.maximum(1 + depth * self.wave(spacing), 0) ** self.rng.uniform(1, 2)
        if label == _BALL:  # its axis wanders, so the defect meets the races only now and then
            load *= np.exp(self.drift(0.7, every=self.rng.uniform(2, 8)))
        jitter = self.between(0.003, 0.06) if label == _BALL else self.between(0.0003, 0.02)
        return self.ring(load * self.impacts(order * self.rng.normal(1, 0.006), jitter))

    def background(self) -> Floats:
        """Noise of about unit power, coloured by a resonance and by a rumble."""
        rumble = self.between(0.1, 10) * self.ring(self.noise(), self.rng.uniform(2, 25), 4)
        noise: Floats = self.noise() + self.rng.uniform(0, 1.5) * self.ring(self.noise()) + rumble
        return noise

    def disturbances(self) -> Floats:
        """A random choice of what sound machines add to their noise."""
        rng, signal = self.rng, np.zeros_like(self.clock)
        mains = float(rng.choice([50, 60, 100, 100, 120, 120])) / self.shaft_hz
        inverter = rng.uniform(2, 12)
        for order, chance in ((1, 0.5), (2, 0.15), (mains, 0.3), (inverter, 0.25)):
            if rng.random() < chance:  # a rub or a buzz: noise that swells periodically
                swell = np.maximum((1 + self.wave(order)) / 2, 0.25) ** self.between(1, 50)
                signal += self.between(0.2, 2) * self.ring(swell * self.noise())
        for order, chance in ((1, 0.25), (mains, 0.1)):
            if rng.random() < chance:  # a chipped tooth, a loose foot, a rectifier
                signal += self.between(0.2, 3) * self.ring(self.impacts(order, 0.001))
        if rng.random() < 0.4:
            knocks = np.zeros_like(signal)
            knocks[rng.integers(len(signal), size=round(self.between(1, 100)))] = 1
            signal += self.between(0.2, 2) * self.ring(knocks * self.noise())
        for spacing, chance in ((1, 0.7), (1, 0.4), (mains, 0.4), (inverter, 0.4)):
            if rng.random() < chance:  # harmonics, or sidebands around a gear mesh
                first = rng.choice([1, int(rng.integers(1, int(0.45 * self.rate / spacing)))])
                signal += self.tones(spacing * (first + np.arange(rng.integers(3, 16))))
        if rng.random() < 0.5:  # an inverter's carrier, with sidebands of both its frequencies
            sidebands = np.add.outer(inverter * np.arange(-4, 5), mains * np.arange(-2, 3))
            signal += self.tones(rng.uniform(0.2, 0.4) * self.rate + sidebands.ravel())
        return signal

    def tones(self, orders: Floats) -> Floats:
        spectrum = np.zeros(len(self.clock) // 2 + 1, np.complex64)
        bins = np.rint(np.abs(orders) * self.revolutions).astype(int)
        bins = bins[bins < len(spectrum)]
        spectrum[bins] = self.rng.lognormal(size=len(bins)) * 1j ** self.rng.uniform(
            0, 4, len(bins)
        )
        steady: Floats = fft.irfft(spectrum, norm="forward")
        return self.between(0.03, 2) * steady * (1 + self.drift(self.between(0.01, 0.5), every=4))

    def impacts(self, order: float, jitter: float) -> Floats:
        """A train of `order` uneven impulses a revolution, whose spacing wanders by `jitter`."""
        gaps = self.rng.normal(1, jitter, int(self.revolutions * order) + 2)
        angles = (np.cumsum(gaps) - self.rng.random()) / order
        where = np.searchsorted(self.angle[:-1], angles[angles < self.angle[-1]].astype(np.float32))
        train = np.zeros_like(self.clock)
        train[where] = self.rng.lognormal(0, self.rng.uniform(0.05, 0.6), len(where))
        return train

    def ring(self, force: Floats, centre: float = 0, width: float = 0) -> Floats:
        """The response to `force`, at unit power, of a resonance: by default a random one."""
        centre = centre or self.rate * self.rng.uniform(0.1, 0.45)
        width = width or self.rate * self.between(0.01, 0.15)
        spectrum = fft.rfft(force)
        detuning = (self.clock[: len(spectrum)] * (self.rate / self.revolutions) - centre) / width
        response: Floats = fft.irfft(spectrum * (1 - 1j * detuning) * (1 / (1 + detuning**2)))
        response /= response.std()
        return response

    def wave(self, order: float) -> Floats:
        wave: Floats = np.cos(2 * np.pi * (order * self.angle + self.rng.random()))
        return wave

    def noise(self) -> Floats:
        return self.rng.standard_normal(len(self.clock), np.float32)

    def drift(self, size: float, every: float) -> Floats:
        """A slow random curve about zero, which turns once in `every` revolutions."""
        knots = np.arange(0, self.revolutions + every, every)
        return np.interp(self.clock, knots, self.rng.normal(0, size, len(knots))).astype(np.float32)

    def between(self, low: float, high: float) -> float:
        """A draw that is uniform in the logarithm."""
        return float(low * (high / low) ** self.rng.random())
