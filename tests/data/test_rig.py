from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.signal import hilbert, welch
from sklearn.neighbors import KNeighborsClassifier

from jaxfault.data.recording import FaultOrders
from jaxfault.data.rig import Bearing, simulate_rig, simulate_signal
from jaxfault.data.spec import DataSpec

ORDERS = FaultOrders(bpfi=4.93, bpfo=3.07, bsf=2.04, ftf=0.384)


def rig(**settings):
    return list(simulate_rig(DataSpec(simulated=settings))[1])


def envelope_spectrum(signal, sample_rate, rpm):
    spectrum = np.fft.rfft(signal)
    spectrum[np.fft.rfftfreq(len(signal), 1 / sample_rate) < 1000] = 0
    envelope = np.abs(hilbert(np.fft.irfft(spectrum)))
    orders = np.fft.rfftfreq(len(envelope), 1 / sample_rate) / (rpm / 60)
    return orders, np.abs(np.fft.rfft(envelope - envelope.mean()))


def peak(orders, spectrum, low, high):
    band = (orders > low) & (orders < high)
    return orders[band][spectrum[band].argmax()], spectrum[band].max() / np.median(spectrum[band])


@pytest.mark.parametrize(("sample_rate", "rpm"), [(12_000, 1797), (51_200, 600)])
@pytest.mark.parametrize(
    ("label", "order", "sideband"),
    [("outer", 3.07, None), ("inner", 4.93, 1.0), ("rolling_element", 4.08, 0.384)],
)
def test_the_envelope_peaks_at_the_fault_order(label, order, sideband, sample_rate, rpm):
    signal = simulate_signal(Bearing(label), rpm=rpm, seconds=4, sample_rate=sample_rate,
                             orders=ORDERS)  # fmt: skip
    spectrum = envelope_spectrum(signal, sample_rate, rpm)
    assert peak(*spectrum, 2, 5.5)[0] == pytest.approx(order, rel=0.01)
    if sideband:
        found, _ = peak(*spectrum, order + 0.2, order + 1.3)
        assert found == pytest.approx(order + sideband, rel=0.01)


def test_the_rigs_own_facts_find_its_faults():
    for recording in rig():
        spectrum = envelope_spectrum(recording.signal, recording.sample_rate, recording.rpm)
        order, prominence = peak(*spectrum, 2, 6)
        given = recording.orders
        faults = {"inner": given.bpfi, "outer": given.bpfo, "rolling_element": 2 * given.bsf}
        if recording.label == "normal":
            assert prominence < 5
        else:
            assert order == pytest.approx(faults[recording.label], rel=0.01)


def test_impacts_ring_the_resonance():
    signal = simulate_signal(Bearing("outer", resonance=7000, harmonics=()), sample_rate=48_000)
    frequencies, power = welch(signal, 48_000)
    assert frequencies[power.argmax()] == pytest.approx(7000, rel=0.03)


def test_the_speed_ramps():
    signal = simulate_signal(Bearing("normal", harmonics=(100,)), rpm=[600, 1800], seconds=4)
    speed = np.diff(np.unwrap(np.angle(hilbert(signal)))) * 12_000 * 60 / (2 * np.pi)
    assert speed[6000:18_000].mean() == pytest.approx(900, rel=0.01)
    assert speed[30_000:42_000].mean() == pytest.approx(1500, rel=0.01)


def test_the_rig_is_balanced_labelled_and_repeatable():
    assert simulate_rig(DataSpec(simulated={}))[0].kind == "simulated"
    first, again, other = rig(), rig(), rig(seed=1)
    assert list(Counter((r.label, r.condition) for r in first).values()) == [3] * 16
    assert list(Counter(r.bearing for r in first).values()) == [4] * 12
    assert all(r.signal.dtype == np.float32 for r in first)
    assert all(np.array_equal(a.signal, b.signal) for a, b in zip(first, again, strict=True))
    assert not np.array_equal(first[0].signal, other[0].signal)


def test_transfer_between_conditions_is_neither_trivial_nor_hopeless():
    spectra, labels = {}, {}
    for recording in rig():
        windows = recording.signal[: 25 * 1024].reshape(25, 1024)
        spectra.setdefault(recording.condition, []).extend(np.abs(np.fft.rfft(windows)))
        labels.setdefault(recording.condition, []).extend([recording.label] * 25)
    scores = [
        KNeighborsClassifier().fit(spectra[a], labels[a]).score(spectra[b], labels[b])
        for a, b in permutations(spectra, 2)
    ]
    assert 0.7 < np.mean(scores) < 0.92
