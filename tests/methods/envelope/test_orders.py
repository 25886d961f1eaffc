import numpy as np
import pytest

from jaxfault.data.recording import FaultOrders
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.windows.views import Facts


def from_geometry(balls, ball_over_pitch, degrees):
    ratio = ball_over_pitch * np.cos(np.radians(degrees))
    cage = (1 - ratio) / 2
    return FaultOrders(balls * (1 - cage), balls * cage, (1 - ratio**2) / 2 / ball_over_pitch, cage)


def test_bsf_and_ftf_follow_from_the_race_orders_as_published_for_a_6205():
    orders = FaultOrders(5.4152, 3.5848).completed()
    assert (orders.bsf, orders.ftf) == pytest.approx((4.7135 / 2, 0.39828), rel=1e-4)
    assert FaultOrders(5.4152, 3.5848, bsf=2).completed().bsf == 2


def test_a_thrust_bearing_has_no_bsf_to_work_out():
    assert FaultOrders(6, 6).completed() == FaultOrders(6, 6, None, 0.5)


def test_every_bearing_that_can_be_built_is_accepted_even_when_rounded():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        balls = int(rng.integers(5, 50))
        size = rng.uniform(0.35, 1) * np.sin(np.pi / balls)  # at 1, the balls touch
        orders = from_geometry(balls, size, rng.choice([0, 15, 40, 60, 90]))
        rounded = FaultOrders(round(orders.bpfi, 1), round(orders.bpfo, 1), round(orders.bsf, 2))
        assert orders.mistake() == rounded.mistake() == ""


@pytest.mark.parametrize(
    ("orders", "words"),
    [
        ((3.5848, 5.4152), "look swapped"),
        ((134.5, 89), "bpfi 134.5 looks like Hz"),
        ((54.2, 35.8), "no bearing has"),
        ((5.4152, 3.05), "add up to the number of balls"),
        ((5.4152, 3.5848, 4.7135), "not twice"),
        ((5.4152, 3.5848, 0.398), "has bsf 0.398"),
        ((5.4152, 3.5848, None, 0.2), "has ftf 0.398"),
        ((5.4152, -3.5848), "positive"),
        ((5.4152, float("nan")), "positive"),
        ((41.2, 38.8), "needs 412 samples a revolution"),
    ],
)
def test_orders_that_cannot_be_read_are_refused(orders, words):
    assert words in FaultLines().lacks(Facts(9000, 1800, FaultOrders(*orders), samples=10**5))
