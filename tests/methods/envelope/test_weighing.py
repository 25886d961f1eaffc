import numpy as np
import pytest
from scipy.special import softmax

from jaxfault.data.recording import LABELS
from jaxfault.methods.envelope import weighing
from jaxfault.methods.envelope.findings import Findings
from jaxfault.methods.envelope.weighing import Calibration, doubts, log_odds
from tests.methods.envelope.signals import findings, machine

CLEAR = Findings(5, 5, 5, ball_signs=0, on_shaft=0, on_hum=0, free=6, roughness=0, turning=30)


def chance_of_normal(rows):
    return softmax(log_odds(rows, Calibration()), axis=1)[:, 0]


def is_normal(rows):
    return (doubts(rows, Calibration()) == "") & (log_odds(rows, Calibration()).argmax(axis=1) == 0)


def test_more_of_any_evidence_never_makes_normal_likelier():
    rng = np.random.default_rng(0)
    rows = np.array(CLEAR) + rng.exponential(2.5, (5000, len(CLEAR)))
    more = rows + rng.exponential(3, rows.shape) * (rng.random(rows.shape) < 0.3)
    assert 0.1 < is_normal(rows).mean() < 0.9
    assert (chance_of_normal(more) <= chance_of_normal(rows) + 1e-12).all()
    assert not (is_normal(more) & ~is_normal(rows)).any()


@pytest.mark.parametrize("label", LABELS[1:])
def test_a_growing_fault_makes_normal_ever_less_likely(label):
    growing = [machine(label, severity=s) for s in (0, 0.2, 0.3, 0.4, 0.6, 1, 2, 4, 16, 100)]
    chances = chance_of_normal(np.vstack([findings(signal) for signal in growing]))
    assert chances[0] > 0.7
    assert (np.diff(chances) < 0.002).all()
    assert chances[-1] < 0.01


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({}, ""),
        ({"outer": 11}, weighing.FAINT),
        ({"inner": 14, "outer": 14}, weighing.TWO_FAULTS),
        ({"outer": 20, "free": 30, "roughness": 12, "on_shaft": 15}, ""),
    ],
)
def test_doubts(changes, reason):
    assert doubts(np.array([CLEAR._replace(**changes)]), Calibration()).tolist() == [reason]


def test_a_races_comb_outweighs_the_roughness_that_it_brings():
    rows = np.array([CLEAR._replace(inner=16, ball_signs=15)])
    assert LABELS[log_odds(rows, Calibration()).argmax()] == "inner"
