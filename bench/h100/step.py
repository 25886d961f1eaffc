"""One training step of a stack, compiled for an H100: its kernels, and the bytes that they move."""

import math
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import jax
import numpy as np
from jax.experimental.topologies import get_topology_desc
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxfault.engine.batches import Examples
from jaxfault.engine.fits import TrainingSet
from jaxfault.engine.loop import Loop
from jaxfault.engine.training import epoch_program
from jaxfault.suites.variants import methods_named
from jaxfault.windows.features import Features
from jaxfault.windows.views import Facts

_WINDOWS, _CLASSES = 1184, "abcd"  # as one load of CWRU has
_ARRAY = re.compile(r"\b(pred|[a-z]+\d+)\[([\d,]*)\]")
_INSTRUCTION = re.compile(r"\s*(?:ROOT )?%(\S+) = (.*?) ([a-z][a-z-]*)\((.*?)\)(?:,|$)")
_NO_KERNEL = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "opt-barrier"}


@cache
def _card():
    config = Path(__file__).with_name("h100.txtpb").read_text()
    topology = get_topology_desc("h100", "cuda", target_config=config, topology="1x1x1")
    return Mesh(topology.devices, ("fits",))


def compiled_epoch(name, fits, compute):
    """The text of the program that the engine would run for so many fits of that method."""
    (method,) = methods_named(name, {}).values()
    shape = method.view().features(np.ones(method.window, "f"), np.arange(1), Facts(1)).shape[1:]
    features = Features.of(np.ones((_WINDOWS, *shape), np.float32))
    target = features if method.sees_target() else None
    training = TrainingSet(features, np.arange(_WINDOWS) % 4, _CLASSES, 0, None, None, target)
    one = Examples.of(training, method.traced_settings(), _WINDOWS)
    examples = jax.tree.map(lambda rows: np.stack([rows] * fits), one)
    loop = Loop(
        method.as_compiled(), method.blueprint(shape, _CLASSES), method.schedule(shape), None
    )
    state, fixed = jax.eval_shape(loop.start, examples.seed, examples.settings, {})

    def on_card(arrays, *axes):
        where = NamedSharding(_card(), PartitionSpec(*axes))
        return jax.tree.map(
            lambda a: jax.ShapeDtypeStruct(a.shape, a.dtype, sharding=where), arrays
        )

    own = on_card((state, fixed, examples, np.ones(fits, bool)), "fits")
    program = epoch_program(replace(loop, mesh=_card()), compute)
    return program.executable(*own, *on_card((features.table, np.int32(0)))).as_text()


def kernels_of_a_step(text):
    """Each kernel in the body of the longest loop, with the bytes of its operands and results."""
    computations = {
        block.split()[0]: block.splitlines()[1:] for block in text.split("\n\n") if block.strip()
    }
    loops = (computations[name] for name in re.findall(r"body=(%[\w.-]+)", text))
    sizes, kernels = {}, []
    for line in max(loops, key=len):
        if found := _INSTRUCTION.match(line):
            name, result, kind, operands = found.groups()
            # A library call's second result is its workspace.
            sizes[name] = sum(_bytes(result)[: 1 if kind == "custom-call" else None])
            if kind not in _NO_KERNEL:
                read = sum(sizes[each] for each in set(re.findall(r"%([\w.-]+)", operands)))
                kernels.append((line.strip(), read + sizes[name]))
    return kernels


def _bytes(shapes):
    return [
        int(re.sub(r"\D", "", kind) or 8) // 8 * math.prod(map(int, re.findall(r"\d+", lengths)))
        for kind, lengths in _ARRAY.findall(shapes)
    ]
