"""Each stage beside its peers, small and large, on the workloads of `jaxfault profile`."""

from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest

from bench.networks import ADAPTING, CRITICS
from bench.team import ON_GPU, Contender, Team
from jaxfault.profiling.workloads import Case

STACK = 32


def peer(name, function, threads=False, **options):
    """On a CPU, one pinned process a core unless `threads`; on a GPU, one process."""
    pinned = not (threads or ON_GPU)
    name += ", one process" if threads and not ON_GPU else ""
    return Contender(name, function, options, pinned)


def ours(backend):
    return peer(f"jaxfault ({backend})", "")


def torch_training(name, channels_last, compiled, threads=False):
    return peer(name, "pytorch.train", threads, channels_last=channels_last, compiled=compiled)


def training(case):
    yield case, torch_training("PyTorch channels-last", True, False)
    yield case, torch_training("PyTorch channels-last compiled", True, True)
    yield case, peer("Keras", "keras_tensorflow.train", compiled=False)
    if ON_GPU:
        stacked = replace(case, stack=STACK, epochs=5)
        yield case, peer("Keras XLA", "keras_tensorflow.train", compiled=True)
        if case.method not in ADAPTING:
            yield stacked, torch_training("PyTorch vmap compiled", False, True)
        yield stacked, ours("XLA")
    else:
        yield case, torch_training("PyTorch channels-first", False, False)
        yield case, torch_training("PyTorch channels-last", True, False, threads=True)
        yield case, peer("Keras XLA", "keras_tensorflow.train", compiled=True)
        yield case, ours("XLA")


def encoding(case):
    for batch in (1024,) if ON_GPU else (16, 128):
        yield case, peer(f"PyTorch by {batch}", "pytorch.encode", batch=batch, compiled=False)
    batch = 1024 if ON_GPU else 32
    yield case, peer("PyTorch compiled", "pytorch.encode", batch=batch, compiled=True)
    yield case, peer("Keras", "keras_tensorflow.encode", batch=batch, compiled=False)
    yield case, peer("Keras XLA", "keras_tensorflow.encode", batch=batch, compiled=True)
    yield case, ours("XLA")


def transforming(case):
    yield case, peer("SciPy", "numerical.scipy_fft")
    yield case, peer("JAX", "numerical.jax_fft")
    yield case, peer("PyTorch", "pytorch.fft")
    yield case, ours("SciPy in blocks")


def searching(case):
    for algorithm in ("brute", "kd_tree"):
        yield (
            case,
            peer(f"scikit-learn {algorithm}", "numerical.sklearn_neighbors", algorithm=algorithm),
        )
    yield case, ours("XLA")


# A network in stock layers, its window, and the windows in a round of training: a second's worth.
STOCK = {
    "wdcnn": (2048, 4608),
    "udtl": (1024, 288),
    "resnet-18": (1024, 96),
    "cnn": (1024, 9216),
    "cnn-mmd": (1024, 4608),
    "mdian": (1024, 2304),
    "lenet-2d": (1024, 576),
    "separable": (1024, 1152),
}
# Ours is the last of each group.
GROUPS = {
    "train-mlcae-512": [*training(Case("train", "mlcae-knn", 1024, 1152, epochs=6))],
    "train-mlcae-2048": [*training(Case("train", "mlcae-knn", 4096, 576, epochs=3))],
    "train-pccnn-2048": [*training(Case("train", "pccnn", 4096, 576, epochs=4))],
    "encode-mlcae-512": [*encoding(Case("encoder", "mlcae-knn", 1024, 4096))],
    "encode-mlcae-2048": [*encoding(Case("encoder", "mlcae-knn", 4096, 4096))],
    "encode-pccnn-2048-few": [*encoding(Case("encoder", "pccnn", 4096, 128))],
    "encode-pccnn-2048": [*encoding(Case("encoder", "pccnn", 4096, 2048))],
    "fft-1024-few": [*transforming(Case("fft", window=1024, windows=118))],
    "fft-4096": [*transforming(Case("fft", window=4096, windows=8192))],
    "neighbors-1100": [*searching(Case("neighbors", "exact", windows=3300, references=1100))],
    "neighbors-18600": [*searching(Case("neighbors", "exact", windows=3300, references=18_600))],
    "neighbors-200000": [*searching(Case("neighbors", "exact", windows=3300, references=200_000))],
}
for name, (window, windows) in STOCK.items():
    epochs = -(-windows // 1152)
    GROUPS[f"train-{name}"] = [
        *training(Case("train", name, window, windows // epochs, epochs=epochs))
    ]
    if name not in ADAPTING:
        GROUPS[f"encode-{name}"] = [*encoding(Case("encoder", name, window, 2 * windows))]
for name in CRITICS:  # at the windows and the batch size of cwru-10; Keras has no such peer
    entries = training(Case("train", name, 1024, 1152, batch=64, epochs=4))
    GROUPS[f"train-{name}"] = [
        (case, contender)
        for case, contender in entries
        if not any(word in contender.name for word in ("Keras", "vmap"))
    ]
# Short calls are repeated, so that a round outlasts the messages that start and end it.
REPEATS = {
    "encode-mlcae-512": 5,
    "encode-pccnn-2048-few": 10,
    "fft-1024-few": 1000,
    "fft-4096": 3,
    "neighbors-1100": 20,
    "neighbors-18600": 3,
}
ENTRIES = [
    pytest.param(group, case, contender, id=f"{group}-{contender.name.replace(' ', '_')}")
    for group, entries in GROUPS.items()
    for case, contender in entries
]


@pytest.fixture(scope="module")
def our_team():
    """By group; one at a time is kept, for all of that group's peers to be timed beside."""
    with ExitStack() as stack:

        @lru_cache(maxsize=1)
        def team_of(group):
            stack.close()
            case, contender = GROUPS[group][-1]
            return Team(contender, case, stack)

        yield team_of


@pytest.mark.parametrize(("group", "case", "contender"), ENTRIES)
def test_stage(benchmark, record, our_team, group, case, contender):
    """A shared machine's speed drifts, so each round of a peer follows a round of ours."""
    repeats, ours, our_rates = REPEATS.get(group, 1), our_team(group), []
    with ExitStack() as stack:
        team = Team(contender, case, stack) if contender.function else ours

        def before_round():
            if team is not ours:
                our_rates.append(ours.rate(repeats))
            team.draw()
            return (repeats,), {}

        benchmark.group = group
        benchmark.pedantic(team.run, setup=before_round, rounds=5)
    rates = team.windows * repeats / np.array(benchmark.stats.stats.data)
    ratio = float(np.median(our_rates / rates)) if our_rates else None
    benchmark.extra_info.update(windows_a_second=np.median(rates), ours_over_this=ratio)
    record(group, contender.name, np.median(rates), ratio)
