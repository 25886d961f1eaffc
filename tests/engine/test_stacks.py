"""The GPU's path after training, on virtual devices."""

from functools import partial
from time import sleep

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from jaxfault.common.errors import InputError
from jaxfault.common.stopwatch import measured, stage
from jaxfault.engine import stacks
from jaxfault.engine.device import Compute
from jaxfault.engine.lockstep import in_lockstep, together
from jaxfault.engine.rewriting.bfloat16 import in_bfloat16
from jaxfault.engine.spectra import spectra_on_device
from jaxfault.methods.neighbors.exact import exact_search
from jaxfault.windows.features import Features

STACKED = Compute(device="cpu", stacked=True)


@pytest.fixture(autouse=True)
def _stacked():
    with STACKED.activated():
        yield


def test_fits_that_ask_the_same_are_served_at_once_and_the_time_is_booked_once():
    served = []

    def times(factor, numbers):
        served.append((factor, numbers))
        sleep(0.05)
        return [factor * number for number in numbers]

    def fit(number):
        with stage("work"):
            doubled = together(times, (2,), number)
            return together(times, (10 if number else 7,), doubled)

    with measured() as costs, stage("outer"):
        assert in_lockstep([partial(fit, n) for n in range(20)], 1) == [20 * n for n in range(20)]
    assert served == [(2, [*range(20)]), (7, [0]), (10, [*range(2, 40, 2)])]
    assert costs.seconds["work"] >= 0.15 > costs.seconds["outer"]
    assert costs.seconds["work"] < 1.5  # and not 20 times over


def test_one_fits_error_ends_the_others():
    ended = []

    def fit(number):
        try:
            return 1 / together(list, (), number) + together(list, (), number)
        finally:
            ended.append(number)

    with pytest.raises(ZeroDivisionError):
        in_lockstep([partial(fit, number) for number in (1, 0, 2)], 1)
    assert sorted(ended) == [0, 1, 2]


def test_a_stack_of_searches_of_many_sizes_equals_scikit_learns():
    rng = np.random.default_rng(0)
    problems = [[rng.normal(size=(n, 3)).astype("f") for n in each] for each in ((9, 70), (700, 1))]
    # Two tight clusters, far apart: the product cannot rank them, so they are searched again.
    problems.append([(1e3 * rng.choice([-1, 1], (n, 1)) + rng.random((n, 3))) for n in (900, 50)])
    problems[-1] = [side.astype("f") for side in problems[-1]]
    found = in_lockstep([partial(exact_search, *each, 5) for each in problems], 1)
    for (references, queries), (distances, _) in zip(problems, found, strict=True):
        search = NearestNeighbors(algorithm="kd_tree").fit(references)
        np.testing.assert_allclose(distances, search.kneighbors(queries)[0], atol=2e-4)


def test_a_device_is_sent_only_the_rows_that_are_read(monkeypatch):
    monkeypatch.setattr(stacks, "_SMALLEST_TABLE_BYTES", 1)
    whole = np.random.default_rng(0).random((5000, 3), np.float32)
    several = [Features(whole, np.array([4999, 7, 7])), Features(whole, np.arange(5, 90))]
    table, rows = stacks.placed_table(STACKED.mesh(), several)
    assert len(table) == 256
    for features, own in zip(several, rows, strict=True):
        np.testing.assert_array_equal(np.asarray(table)[own], features)


def test_no_room_for_one_fit_is_one_clear_error():
    def upload(stack):
        raise ValueError("RESOURCE_EXHAUSTED: Out of memory allocating 8 bytes.")

    with pytest.raises(InputError, match="too little free memory for even one fit"):
        stacks.within_memory(STACKED.mesh(), upload, range(9))


@pytest.mark.parametrize("shape", [(2100, 1024), (3, 64, 2)])
def test_the_devices_spectra_are_numpys(shape):
    windows = np.random.default_rng(0).normal(size=shape).astype("f")
    expected = np.abs(np.fft.rfft(windows, axis=1))[:, 1:]
    np.testing.assert_allclose(spectra_on_device(windows), expected, atol=1e-3)


def test_bfloat16_stores_activations_so_and_keeps_sums_and_gradients_in_float32():
    rng = np.random.default_rng(0)
    inputs, kernels = rng.normal(size=(64, 16)).astype("f"), rng.normal(size=(2, 16, 16)) / 4

    def loss(kernels):
        hidden = jnp.pad(jax.nn.relu(inputs @ kernels[0] + 0.1), ((1, 1), (0, 0)))
        return jnp.tanh(hidden @ kernels[1]).mean()

    step = partial(jax.value_and_grad(loss), kernels.astype("f"))
    with jax.default_matmul_precision(Compute(precision="bfloat16").matmul_precision):
        narrow = jax.jit(lambda: in_bfloat16(step))
        steps, (value, gradient) = narrow.trace().jaxpr.eqns, narrow()
    stored = {(each.primitive.name, str(each.outvars[0].aval.dtype)) for each in steps}
    assert {("dot_general", "bfloat16"), ("pad", "bfloat16"), ("reduce_sum", "float32")} <= stored
    assert not {("dot_general", "float32"), ("reduce_sum", "bfloat16")} & stored
    assert value.dtype == gradient.dtype == np.float32
    exact = step()[1]
    assert 0 < np.linalg.norm(gradient - exact) < 0.05 * np.linalg.norm(exact)
