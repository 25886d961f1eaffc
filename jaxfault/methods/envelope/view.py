"""The windows that the `envelope` method reads."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.fft import prev_fast_len

from jaxfault.common.arrays import Floats
from jaxfault.methods.envelope.findings import Examination, examine, impact_orders
from jaxfault.methods.envelope.spectra import LOWEST_BAND
from jaxfault.windows.views import Facts, View

WINDOW_TURNS = 64
HOP_TURNS = 32
FEWEST_TURNS = 18
"""A stretch of this many revolutions, but under `WINDOW_TURNS`, is one shorter window."""
FEWEST_SAMPLES_PER_TURN = 3 * LOWEST_BAND
_SAMPLES_PER_IMPACT = 10  # with fewer, no band is wide enough to show a comb


@dataclass(frozen=True)
class FaultLines(View):
    """Windows of so many turns of the shaft, at the recording's own rate."""

    needs_one_rate = needs_same_channels = False

    def length(self, facts: Facts) -> int:
        whole = round(WINDOW_TURNS * facts.sample_rate * 60 / _rpm(facts))
        return int(prev_fast_len(min(facts.samples, whole), real=True))

    def step(self, facts: Facts) -> int:
        """Shortened so that the last window ends with the signal, unless little would be left."""
        hop = round(HOP_TURNS * facts.sample_rate * 60 / _rpm(facts))
        spare = facts.samples - self.length(facts)
        return hop if spare < hop // 4 else spare // math.ceil(spare / hop)

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        return np.array([self.examine(window, facts).findings for window in windows], np.float32)

    def examine(self, window: Floats, facts: Facts) -> Examination:
        return examine(window, facts.sample_rate, _rpm(facts), facts.orders)

    def lacks(self, facts: Facts) -> str:
        needed = {"rpm": facts.rpm, "bpfi": facts.orders.bpfi, "bpfo": facts.orders.bpfo}
        if missing := [name for name, value in needed.items() if not value]:
            return (
                f"envelope needs the shaft speed and the fault orders, and lacks "
                f"{', '.join(missing)}. Add each as a column of the manifest or, for "
                "predict, as a flag."
            )
        if mistake := facts.orders.mistake():
            return mistake
        per_turn = facts.sample_rate * 60 / _rpm(facts)
        highest = max(filter(None, impact_orders(facts.orders)))
        fewest = max(FEWEST_SAMPLES_PER_TURN, _SAMPLES_PER_IMPACT * highest)
        if per_turn < fewest:
            return (
                f"its sample rate is too low for envelope, which needs {fewest:.0f} "
                f"samples a revolution and has {per_turn:.0f}. Record at a higher rate."
            )
        if facts.samples < FEWEST_TURNS * per_turn:
            return (
                f"it is too short for envelope, which needs {FEWEST_TURNS} revolutions and has "
                f"{facts.samples / per_turn:.1f}. Record for longer."
            )
        return ""


def _rpm(facts: Facts) -> float:
    assert facts.rpm, "`lacks` is asked first"
    return facts.rpm
