"""Scores on CWRU that must not depend on how the training is arranged."""

import os
import runpy
import subprocess
import sys

import jax
import numpy as np
import optax
import pytest
from flax import nnx

import jaxfault
from bench.networks import OUR_METHODS
from jaxfault.data.store import data_root, find_build
from jaxfault.running.planning.corpus import Sources, load_corpus
from jaxfault.suites.loading import load_suite

SEEDS, EPOCHS, WINDOW = 3, 30, 2048


@nnx.jit
def step(model, optimizer, inputs, labels):
    def loss(model):
        logits = model.head(model.embed(inputs))
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    optimizer.update(model, nnx.grad(loss)(model))


def plain_accuracy(network, conditions, seed):
    """The mean over every pair of conditions."""
    rng, accuracies = np.random.default_rng(seed), []
    for source, (inputs, labels) in conditions.items():
        model = network(WINDOW, 1, 4, 0.5, nnx.Rngs(jax.random.key(seed)))
        optimizer = nnx.Optimizer(model, optax.adam(1e-3), wrt=nnx.Param)
        train = nnx.cached_partial(step, model, optimizer)
        for _ in range(EPOCHS):
            for rows in np.array_split(rng.permutation(len(labels)), -(-len(labels) // 32)):
                train(inputs[rows], labels[rows])
        model.eval()
        for target, (windows, truth) in conditions.items():
            if target != source:
                accuracies.append(np.mean(model.head(model.embed(windows)).argmax(1) == truth))
    return np.mean(accuracies)


def test_wdcnn_scores_as_in_a_plain_loop(tmp_path):
    if not find_build("cwru", data_root(None), None):
        pytest.skip("CWRU is not downloaded: see `jaxfault data get cwru`")
    run = jaxfault.run("cwru", methods=OUR_METHODS["wdcnn"], seeds=SEEDS, out=tmp_path, page=False)
    ours = run.scores.query("metric == 'accuracy'").groupby("seed").value.mean().to_numpy()
    recordings = load_corpus(load_suite("cwru"), Sources(), print).seen_by(
        jaxfault.Waveform(WINDOW)
    )
    classes, pairs = sorted({each.label for each in recordings}), {}
    for each in recordings:
        for window in each.signal[: len(each.signal) // WINDOW * WINDOW].reshape(-1, WINDOW):
            pairs.setdefault(each.condition, []).append((window, classes.index(each.label)))
    conditions = {name: [*map(np.array, zip(*own, strict=True))] for name, own in pairs.items()}
    network = runpy.run_path(OUR_METHODS["wdcnn"])["Network"]
    plain = np.array([plain_accuracy(network, conditions, seed) for seed in range(SEEDS)])
    print(f"\nBy seed: jaxfault {ours.round(4)}, a plain loop {plain.round(4)}")
    assert abs(ours.mean() - plain.mean()) <= max(np.ptp(ours), np.ptp(plain))


def test_stacks_on_virtual_devices_score_as_single_fits_do(tmp_path):
    if not find_build("cwru", data_root(None), None):
        pytest.skip("CWRU is not downloaded: see `jaxfault data get cwru`")
    program = (
        "import sys, jaxfault; jaxfault.run('cwru', methods='mlcae-knn', seeds=int(sys.argv[2]),"
        "out=sys.argv[1], page=False, compute=jaxfault.Compute(device='cpu', stacked=True))"
    )
    command = [sys.executable, "-c", program, tmp_path / "stacked", str(SEEDS)]
    subprocess.run(command, check=True, env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"})
    single = jaxfault.run("cwru", methods="mlcae-knn", seeds=SEEDS, out=tmp_path / "1", page=False)
    one_by_one, stacked = (
        run.scores.query("metric == 'accuracy'").groupby("seed").value.mean().to_numpy()
        for run in (single, jaxfault.load_run(tmp_path / "stacked"))
    )
    print(f"\nBy seed: one by one {one_by_one.round(4)}, stacked {stacked.round(4)}")
    assert abs(one_by_one.mean() - stacked.mean()) <= np.ptp(one_by_one)
