"""A whole command on the GPU's path, with every compiled program replaced by a stub.

Run as `python -m bench.h100.host COUNTS.json ARGUMENTS...`. Programs are still traced, as they
are when the cache holds their code, and the stubs give random arrays of the right shapes.
"""

import json
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from unittest.mock import patch

from jaxfault.common.garbage import collect_seldom

collect_seldom()  # as the command does before it imports JAX

import jax  # noqa: E402
import numpy as np  # noqa: E402
from jax.sharding import Mesh  # noqa: E402

from jaxfault import cli  # noqa: E402
from jaxfault.engine.device import Compute  # noqa: E402

counts = Counter()
_device_get = jax.device_get


class _Stub:
    def __init__(self, lowered, *_options):
        counts["compilations"] += 1
        self._layout, self._calls = lowered.out_info, 0

    def __call__(self, *arguments):
        counts["dispatches"] += 1
        self._calls += 1
        return jax.tree.map(self._made_up, self._layout)

    def _made_up(self, layout):
        # Losses keep falling, so that no fit stops early.
        return _random(layout.shape, layout.dtype, self._calls if len(layout.shape) == 1 else 1)


class _OnDevice:
    """A stub's result. Reading it, by whatever means, is a round trip."""

    def __init__(self, values):
        self.values, self.shape, self.dtype = values, values.shape, values.dtype

    def __array__(self, dtype=None, copy=None):
        counts["round_trips"] += 1
        return self.values


@cache
def _random(shape, dtype, divisor):
    return _OnDevice((np.random.default_rng(0).random(shape, np.float32) / divisor).astype(dtype))


def _fetched(arrays):
    """`jax.device_get` starts all its copies before it waits, so it is one round trip."""
    counts["round_trips"] += 1
    return _device_get(jax.tree.map(lambda each: getattr(each, "values", each), arrays))


def _count_compilation(event, _seconds, **_facts):
    """Of an operation outside the engine's programs, which JAX would compile by itself."""
    counts["compilations"] += event.endswith("backend_compile_duration")


def main():
    output, sys.argv[1:] = Path(sys.argv[1]), sys.argv[2:]
    jax.monitoring.register_event_duration_secs_listener(_count_compilation)
    card = Mesh(jax.devices()[:1], ("fits",))
    with (
        patch.object(jax.stages.Lowered, "compile", lambda *given: _Stub(*given)),
        patch.object(jax, "device_get", _fetched),
        patch.object(Compute, "mesh", lambda _: card),
    ):
        try:
            cli.main()
        finally:
            output.write_text(json.dumps(counts))


if __name__ == "__main__":
    main()
