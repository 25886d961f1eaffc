import numpy as np
import pytest

from jaxfault.data.recording import FaultOrders, Recording
from jaxfault.data.rig import ORDERS
from jaxfault.diagnosis.evidence import evidence_at
from tests.methods.envelope.signals import RATE, RPM, SECONDS, machine, noise


def evidence(signal, rpm=RPM, orders=ORDERS, seconds=0):
    return evidence_at(Recording("a", signal, RATE, rpm=rpm, orders=orders), seconds)


@pytest.mark.parametrize(
    ("label", "order"), [("outer", ORDERS.bpfo), ("rolling_element", 2 * ORDERS.bsf)]
)
def test_it_shows_the_speed_that_was_found_and_the_lines_that_decided(label, order):
    shown = evidence(machine(label), rpm=1.07 * RPM)
    assert shown.rpm == pytest.approx(RPM, rel=0.002)
    assert f"{shown.rpm:,.0f} rpm (stated: 1,573)" in shown.caption
    assert shown.lines == pytest.approx(order * np.arange(1, 5), rel=0.003)
    assert np.interp(shown.lines[:2], shown.orders, shown.decibels).min() > 15


def test_it_shows_a_comb_that_fits_no_order():
    shown = evidence(machine("outer"), orders=FaultOrders(8.2, 5.8))
    assert shown.lines[0] == pytest.approx(ORDERS.bpfo, rel=0.003)


def test_it_shows_the_window_and_the_channel_with_the_fault():
    late = np.concatenate([machine("normal"), machine("inner")])
    both = np.column_stack([np.tile(machine("normal"), 2), late])
    assert evidence(both, seconds=SECONDS).lines[0] == pytest.approx(ORDERS.bpfi, rel=0.003)


def test_a_stopped_machine_has_no_lines_to_show():
    shown = evidence(noise())
    assert not len(shown.lines)
    assert "No line shows the shaft turning" in shown.caption
