import numpy as np
import pytest
from scipy.signal import resample_poly

from jaxfault.data.recording import LABELS, FaultOrders
from jaxfault.data.rig import ORDERS, Bearing, simulate_signal
from jaxfault.methods.envelope import weighing
from jaxfault.methods.envelope.findings import examine
from jaxfault.methods.envelope.view import FEWEST_SAMPLES_PER_TURN, FEWEST_TURNS
from tests.methods.envelope.signals import (
    RATE,
    RPM,
    SECONDS,
    TIME,
    answer,
    every,
    findings,
    knocks,
    machine,
    noise,
)

SHAFT_HZ = RPM / 60
A_6203 = FaultOrders(bpfi=4.9469, bpfo=3.0531)  # each of its orders is close to a whole one


@pytest.mark.parametrize("error", [0.9, 0.93, 1, 1.07, 1.1])
@pytest.mark.parametrize("label", LABELS)
def test_the_true_speed_is_found_within_ten_percent(label, error):
    signal, stated = machine(label), RPM * error
    assert answer(signal, rpm=stated) == label
    assert stated * examine(signal, RATE, stated, ORDERS).speed == pytest.approx(RPM, rel=0.002)


@pytest.mark.parametrize("error", [0.93, 1.07])
def test_a_fault_gives_the_speed_where_the_shaft_shows_no_lines(error):
    assert answer(machine("outer", harmonics=()), rpm=RPM * error) == "outer"


@pytest.mark.parametrize("speeds", [(0.99, 1.01), (1.05, 0.95), (1.01, 0.99, 1.01)])
@pytest.mark.parametrize("label", LABELS[:3])
def test_a_drifting_speed_is_followed(label, speeds):
    assert answer(machine(label, rpm=RPM * np.array(speeds))) == label


def test_a_ball_that_strikes_in_bursts_is_named_without_a_comb():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.normal(1, 0.1, 280)) / (2 * ORDERS.bsf * SHAFT_HZ)
    loaded = np.cos(2 * np.pi * ORDERS.ftf * SHAFT_HZ * times) > 0.3
    signal = machine("normal") + 4 * knocks(times[loaded])
    assert examine(signal, RATE, RPM, ORDERS).findings.ball < 10
    assert answer(signal) == "rolling_element"


@pytest.mark.parametrize("orders", [A_6203, FaultOrders(13.6, 10.4), FaultOrders(20.3, 17.7)])
@pytest.mark.parametrize("label", LABELS[:3])
def test_other_bearings(label, orders):
    assert answer(machine(label, orders=orders, severity=3), orders=orders) == label


def test_many_rollers_at_a_low_sample_rate():
    orders, rate = FaultOrders(12.3, 10.7), 3050  # 124 samples a revolution
    bearing = Bearing("outer", resonance=780, damping=0.15, severity=2.5)
    signal = simulate_signal(bearing, rpm=RPM, seconds=SECONDS, sample_rate=rate, orders=orders)
    assert answer(signal, orders=orders, rate=rate) == "outer"


def test_impacts_without_any_slip_are_not_taken_for_tones():
    assert answer(machine("normal") + knocks(every(ORDERS.bpfo * SHAFT_HZ))) == "outer"


@pytest.mark.parametrize("loudness", [1, 3])
def test_a_knock_once_a_turn_is_the_shafts_own(loudness):
    signal = machine("normal") + loudness * knocks(every(SHAFT_HZ))
    assert answer(signal) == "normal"
    assert answer(signal, orders=A_6203) == weighing.ON_SHAFT


@pytest.mark.parametrize("orders", [FaultOrders(6, 4), FaultOrders(5, 3)])
@pytest.mark.parametrize("label", ["inner", "outer"])
def test_a_fault_at_a_whole_order_is_unknown(label, orders):
    assert answer(machine(label, orders=orders), rpm=1500, orders=orders) == weighing.ON_SHAFT


def test_a_mains_buzz_is_no_fault_but_hides_one_at_its_own_order():
    buzz = 2 * knocks(every(100))
    assert answer(machine("normal") + buzz) == "normal"
    rpm = 60 * 100 / ORDERS.bpfo
    assert answer(machine("normal", rpm=rpm) + buzz, rpm=rpm) == weighing.ON_HUM


def test_another_bearings_comb_is_unknown():
    assert answer(machine("outer"), orders=FaultOrders(8.2, 5.8)) == weighing.NO_ORDER
    assert answer(machine("outer"), rpm=1.2 * RPM) == weighing.NO_ORDER


def test_another_bearings_sideband_is_not_named():
    its_sideband = FaultOrders(bpfi=6.5848, bpfo=ORDERS.bpfi - 1)
    assert answer(machine("inner", severity=4), orders=its_sideband) == weighing.NO_ORDER


def test_a_rattle_is_unknown():
    times = np.random.default_rng(0).uniform(0, SECONDS, 60)
    assert answer(machine("normal") + 5 * knocks(times)) == weighing.IRREGULAR


@pytest.mark.parametrize(
    "signal",
    [
        noise(),
        np.cumsum(noise()),
        np.rint(0.2 * noise()),
        np.zeros_like(TIME),
        noise() + sum(30 / k * np.sin(2 * np.pi * 50.03 * k * TIME + k**2) for k in range(1, 20)),
        noise() + np.sin(2 * np.pi * 59.98 * TIME) + np.sin(2 * np.pi * 437 * TIME),
    ],
    ids=["white", "brown", "last bit", "silence", "hum", "hum and a stray tone"],
)
def test_a_stopped_machine_is_unknown(signal):
    assert answer(signal) == weighing.STOPPED


@pytest.mark.parametrize("gain", [1e-20, 1e3, 1e20])
def test_gain_does_not_show(gain):
    outer = machine("outer")
    np.testing.assert_allclose(findings(gain * outer), findings(outer), atol=0.05)


@pytest.mark.parametrize("label", LABELS)
def test_upsampling_changes_no_answer(label):
    assert answer(resample_poly(machine(label), 4, 1), rate=4 * RATE) == label


@pytest.mark.parametrize("level", [0, 1])
def test_the_smallest_window_gives_finite_findings(level):
    samples = np.random.default_rng(0).normal(3, level, FEWEST_TURNS * FEWEST_SAMPLES_PER_TURN)
    assert np.isfinite(findings(samples, rpm=60, rate=FEWEST_SAMPLES_PER_TURN)).all()
