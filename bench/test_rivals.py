"""How fast each of the field's standard methods fits, on the windows and batches of cwru-10."""

import loky
import numpy as np
import pytest

from jaxfault import Domains, Facts, Features, TrainingSet
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import Workers
from jaxfault.methods.catalog import RIVALS
from jaxfault.suites.variants import methods_named

WINDOW, WINDOWS, CLASSES = 1024, 1152, 10
WIDE = ("udtl", "resnet-18", "dann[network=udtl,bottleneck=true]")


def fit_on_noise(request):
    """The source windows that passed through it. A warm-up, which is cheaper, is left out."""
    settings = {"epochs": 1 if request in WIDE else 10, "batch_size": 64, "warm_up": 0}
    (method,) = methods_named(request, settings).values()
    signal = np.random.default_rng(0).standard_normal(WINDOWS * WINDOW, np.float32)
    numbers, everything = np.arange(WINDOWS), np.ones(WINDOWS, bool)
    features = Features.of(method.view().features(signal, numbers * WINDOW, Facts(12_000)))
    training = TrainingSet(
        *(features, numbers % CLASSES, tuple(map(str, range(CLASSES))), 0, everything, everything),
        target=features if method.sees_target() else None,
        domains=Domains(*[numbers % 3] * 3),
    )
    with Compute().activated():
        return WINDOWS * max(1, len(method.fit(training).losses))


@pytest.mark.parametrize("method", dict.fromkeys([*RIVALS, *WIDE]))
def test_fit(benchmark, record, method):
    with Workers(loky.cpu_count()) as workers:
        windows = sum(workers.each(fit_on_noise, method))  # which also compiles
        benchmark.group = "fit-rivals"
        benchmark.pedantic(workers.each, (fit_on_noise, method), rounds=3)
    rate = windows / benchmark.stats.stats.median
    benchmark.extra_info.update(windows_a_second=rate)
    record("fit-rivals", method, rate)
