"""One window of a simulated machine, and what envelope makes of it."""

import numpy as np

from jaxfault.data.recording import LABELS
from jaxfault.data.rig import ORDERS, Bearing, simulate_signal
from jaxfault.methods.envelope.findings import examine
from jaxfault.methods.envelope.weighing import Calibration, doubts, log_odds

RATE, RPM, SECONDS = 12_000, 1470, 2.56
TIME = np.arange(round(RATE * SECONDS)) / RATE


def machine(label, rpm=RPM, orders=ORDERS, **bearing):
    return simulate_signal(Bearing(label, **bearing), rpm=rpm, seconds=SECONDS, orders=orders)


def noise():
    return np.random.default_rng(0).standard_normal(len(TIME))


def knocks(seconds):
    """A resonance struck at these times, at unit power."""
    force = np.bincount((seconds * RATE).astype(int), minlength=len(TIME))
    ringing = np.exp(-800 * TIME[:100]) * np.sin(2 * np.pi * 3000 * TIME[:100])
    response = np.convolve(force, ringing)[: len(TIME)]
    return response / response.std()


def every(hertz):
    return np.arange(0, SECONDS, 1 / hertz)


def findings(signal, rpm=RPM, orders=ORDERS, rate=RATE):
    return np.array([examine(signal, rate, rpm, orders).findings])


def answer(signal, **facts):
    """The class, or the reason why there is none."""
    found = findings(signal, **facts)
    return doubts(found, Calibration())[0] or LABELS[log_odds(found, Calibration()).argmax()]
