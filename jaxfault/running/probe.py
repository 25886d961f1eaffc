"""How fast a method is on this machine, from a few short fits."""

from dataclasses import dataclass, replace

import numpy as np
import psutil

from jaxfault.common.stopwatch import measured
from jaxfault.engine.device import Compute
from jaxfault.methods.base import Method
from jaxfault.methods.pipeline import fit_parts, predict
from jaxfault.methods.rehearsal import rehearsal_set
from jaxfault.running.planning.fits import PlannedFit
from jaxfault.windows.features import Features

_PROBE_WINDOWS = 256


@dataclass(frozen=True)
class Rates:
    """Seconds for a window in each part of a fit."""

    each_epoch: float
    once: float
    testing: float
    compilation: float
    memory_bytes: int

    def seconds(self, fit: PlannedFit) -> float:
        training = self.once + self.each_epoch * int(fit.method.settings().get("epochs", 1))
        tests = sum(len(windows) for _, windows in fit.tests)
        variants = len({variant.name for variant in fit.variants})
        return training * len(fit.train.rows) + self.testing * tests * variants


def probe(job: tuple[Method, tuple[int, ...], tuple[str, ...]]) -> Rates:
    """Time fits of one epoch and of three, on random windows, once they are compiled."""
    method, shape, classes = job
    features = Features.of(np.random.default_rng(0).random((_PROBE_WINDOWS, *shape), np.float32))
    training = rehearsal_set(method, features, np.arange(_PROBE_WINDOWS) % len(classes), classes)

    def lasting(method: Method, epochs: int) -> Method:
        return method.changed(epochs=epochs) if "epochs" in method.settings() else method

    with Compute(device="cpu").activated():
        if earlier := method.pretraining():
            training = replace(training, pretrained=lasting(earlier, 1).fit(training))
        costs = []
        for epochs in (1, 3, 1, 3):
            with measured() as cost:
                (fitted,) = fit_parts([(lasting(method, epochs), training)])
                next(predict([method], fitted, features))
            costs.append(cost.seconds)
    short, long = (
        {k: v / _PROBE_WINDOWS for k, v in c.items() if k != "compilation"} for c in costs[2:]
    )
    each_epoch = max(0, long["training"] - short["training"]) / 2
    testing = short["encoding"] + short["classification"]
    once = max(0, sum(short.values()) - testing - each_epoch)
    return Rates(
        each_epoch, once, testing, costs[0]["compilation"], psutil.Process().memory_info().rss
    )
