"""From findings to a verdict, by five calibrated numbers.

Each fault's odds against "normal" rise with its own evidence and depend on nothing else, so more
evidence of a fault can never make "normal" likelier.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from jaxfault.common.arrays import Floats
from jaxfault.methods.envelope.combs import STRONGER
from jaxfault.methods.envelope.findings import Findings

_MOST_FROM_SIGNS = 2  # dB. A clear race fault roughens the floor too, and its comb must win.
_FAINT = 1.5  # dB under the threshold, where a comb neither names a fault nor clears the bearing
_TURNING = 13  # dB, which noise alone seldom reaches

STOPPED = "the machine seems to be stopped"
ON_SHAFT = "lines at a fault order cannot be told from a shaft harmonic"
ON_HUM = "lines at a fault order cannot be told from mains hum"
NO_ORDER = "a strong comb fits no stated order"
IRREGULAR = "irregular impacts fit no stated order"
FAINT = "lines at a fault order are too faint to name it"
TWO_FAULTS = "the lines fit more than one fault"
_CAUSES = {
    STOPPED: "turning",
    ON_SHAFT: "on_shaft",
    ON_HUM: "on_hum",
    NO_ORDER: "free",
    IRREGULAR: "roughness",
}


class Calibration(NamedTuple):
    """The defaults are what scripts/envelope_machines.py fits to its six machines together."""

    comb: float = 11.89
    """The height, in decibels, at which a comb at a fault order makes that fault even odds."""
    ball_signs: float = 4.21
    """The same for the signs of a damaged ball."""
    roughness: float = 7.63
    """The roughness above which a bearing is not clear."""
    slope: float = 0.85
    """Log odds for each decibel."""
    unseen: float = 0.09
    """The odds of each fault where nothing shows, since some faults show nothing."""


def log_odds(findings: Floats, calibration: Calibration) -> Floats:
    """From (windows, findings) to (windows, 4): of normal, inner, outer and ball against normal."""
    margins = _margins(findings, calibration)
    faults = np.logaddexp(calibration.slope * margins, np.log(calibration.unseen))
    return np.pad(faults, ((0, 0), (1, 0)))


def doubts(findings: Floats, calibration: Calibration) -> NDArray[np.str_]:
    """For each window, why it is neither clear nor a named fault; empty if it is one of them."""
    found = Findings(*findings.T)
    probabilities = softmax(log_odds(findings, calibration), axis=1)
    margins = np.sort(_margins(findings, calibration), axis=1)
    highest_comb = np.max([found.inner, found.outer, found.ball], axis=0)
    reasons = {
        "": probabilities[:, 1:].max(axis=1) > 0.5,
        TWO_FAULTS: margins[:, -2] > 0,
        STOPPED: found.turning < _TURNING,
        ON_SHAFT: found.on_shaft > calibration.comb,
        ON_HUM: found.on_hum > calibration.comb,
        NO_ORDER: found.free > calibration.comb + STRONGER,
        IRREGULAR: found.roughness > calibration.roughness,
        FAINT: (highest_comb > calibration.comb - _FAINT) | (probabilities[:, 0] <= 0.5),
    }
    return np.select(list(reasons.values()), list(reasons), "")


def deciding_finding(findings: Floats, calibration: Calibration) -> str:
    """The name of the finding that settles one window; if it is clear, of its highest comb."""
    found, (doubt,) = Findings(*findings), doubts(findings[None], calibration)
    if doubt in _CAUSES:
        return _CAUSES[doubt]
    comb = max(("inner", "outer", "ball"), key=lambda name: getattr(found, name))
    margin = _margins(findings[None], calibration)[0, -1]
    return "ball_signs" if margin > max(getattr(found, comb) - calibration.comb, 0) else comb


def _margins(findings: Floats, calibration: Calibration) -> Floats:
    """(windows, 3): the decibels by which each fault's evidence passes its threshold."""
    found = Findings(*findings.T)
    margins: Floats = np.column_stack([found.inner, found.outer, found.ball]) - calibration.comb
    signs = np.minimum(found.ball_signs - calibration.ball_signs, _MOST_FROM_SIGNS)
    margins[:, -1] = np.maximum(margins[:, -1], signs)
    return margins
