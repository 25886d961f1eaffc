import numpy as np
import pytest
from scipy.signal import resample_poly

from jaxfault.data.recording import LABELS, FaultOrders, Recording
from jaxfault.data.rig import ORDERS, Bearing, simulate_signal
from jaxfault.diagnosis.evidence import evidence_spectrum, fault_harmonics
from jaxfault.methods.envelope.fault_lines import FEATURE_SHAPE, fault_features, line_height
from jaxfault.methods.envelope.view import (
    FEWEST_SAMPLES_PER_TURN,
    FEWEST_TURNS,
    FaultLines,
)
from jaxfault.windows.views import Facts

RATE, RPM = 12_000, 1800


def signal(label, seconds=2):
    return simulate_signal(Bearing(label), rpm=RPM, sample_rate=RATE, seconds=seconds)


def features(samples, rate=RATE, rpm=RPM, orders=ORDERS):
    return fault_features(samples[None], rate, rpm, orders)


@pytest.mark.parametrize("speed_error", [0.96, 1, 1.04])
@pytest.mark.parametrize("fault", range(3))
def test_the_highest_lines_are_the_faults_own(fault, speed_error):
    heights = line_height(features(signal(LABELS[fault + 1]), rpm=RPM * speed_error))[0]
    assert heights.argmax() == fault
    assert heights.max() > 1 > line_height(features(signal("normal"))).max()


@pytest.mark.parametrize("gain", [1e-20, 1e3, 1e20])
def test_gain_does_not_show(gain):
    outer = signal("outer")
    np.testing.assert_allclose(features(gain * outer), features(outer), atol=0.01)


def test_upsampling_leaves_the_lines_as_they_were():
    inner = signal("inner")
    upsampled = features(resample_poly(inner, 4, 1), rate=4 * RATE)
    np.testing.assert_allclose(line_height(upsampled), line_height(features(inner)), atol=0.15)


def test_a_fault_without_an_order_reads_zero():
    result = features(signal("inner"), orders=FaultOrders(ORDERS.bpfi, ORDERS.bpfo))
    assert result.any(axis=(2, 3)).tolist() == [[True, True, False]]


@pytest.mark.parametrize("level", [0, 1])
def test_the_smallest_window_of_silence_or_noise_gives_finite_features(level):
    samples = np.random.default_rng(0).normal(3, level, FEWEST_TURNS * FEWEST_SAMPLES_PER_TURN)
    result = features(samples, rate=FEWEST_SAMPLES_PER_TURN, rpm=60)
    assert (result.shape, result.dtype) == ((1, *FEATURE_SHAPE), np.float32)
    assert np.isfinite(result).all()


@pytest.mark.parametrize("seconds", [0.7, 5])
def test_the_evidence_peaks_at_a_marked_harmonic(seconds):
    orders, decibels = evidence_spectrum(Recording("a", signal("outer", seconds), RATE, rpm=RPM))
    peak = orders[np.where(orders > 1, decibels, 0).argmax()]
    assert np.abs(fault_harmonics(ORDERS)["outer"] - peak).min() < 0.05


def test_a_ball_defect_is_marked_at_twice_the_spin_order():
    marks = fault_harmonics(FaultOrders(bsf=2.0))
    assert {label: list(at) for label, at in marks.items()} == {
        "rolling_element": [4, 8, 12, 16, 20]
    }


def test_fault_frequencies_in_hertz_are_refused():
    facts = Facts(RATE, RPM, FaultOrders(bpfi=134.5, bpfo=89), samples=10 * RATE)
    assert "bpfi 134.5 looks like Hz" in FaultLines().lacks(facts)
