"""Three taps by Winograd's F(4, 3), which gives four outputs in 6 products where there were 12.

The six samples under a tile of four outputs are mixed six ways, and so are the taps. Each pair of
mixtures makes one matrix product, and the outputs are mixtures of those.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxfault.engine.platform import for_cpu
from jaxfault.engine.rewriting.axes import Axis, barrier

_OF_SAMPLES = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_OF_TAPS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OF_PRODUCTS = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_FEWEST_INPUTS = 16  # with fewer, the mixing costs more than it saves


def suits(axis: Axis, signal: Array) -> bool:
    # The mixing magnifies rounding about tenfold, which only whole float32 products can afford.
    precision = jax.config.values["jax_default_matmul_precision"]
    exact = signal.dtype == jnp.float32 and precision in (None, "highest")
    plain = (axis.taps, axis.stride, axis.upsampling, axis.dilation) == (3, 1, 1, 1)
    # A GPU is short of memory traffic, which the mixing adds to, and not of arithmetic.
    pays = for_cpu.value and signal.shape[-1] >= _FEWEST_INPUTS and axis.outputs >= 4
    return bool(exact and plain and pays)


def three_taps(axis: Axis, signal: Array, kernel: Array) -> Array:
    tiles = -(-axis.outputs // 4)
    blocks = axis.spread(signal, 1, 0, 4 * tiles + 4).reshape(len(signal), tiles + 1, 4, -1)
    return _by_tiles(blocks, kernel).reshape(len(signal), 4 * tiles, -1)[:, : axis.outputs]


def _mixed(matrix: Any, arrays: Iterable[Array]) -> list[Array]:
    """One sum of the arrays for each row of weights."""
    terms = list(arrays)
    rows = ([w * term for w, term in zip(row, terms, strict=True) if w] for row in matrix.tolist())
    return barrier([reduce(jnp.add, row) for row in rows])


def _interleaved(matrix: Any, arrays: Sequence[Array]) -> Array:
    """The same sums along a new axis 2. Stacking them there would not vectorise."""
    weights = matrix.T[:, None, None, :, None].astype(np.float32)
    terms: list[Array] = [a[:, :, None] * w for w, a in zip(weights, arrays, strict=True)]
    return reduce(jnp.add, terms)


@jax.custom_vjp
def _by_tiles(blocks: Array, kernel: Array) -> Array:
    """From (batch, tiles + 1, 4, inputs) to (batch, tiles, 4, outputs)."""
    return barrier(_forward(blocks, kernel)[0])


def _forward(blocks: Array, kernel: Array) -> tuple[Array, Any]:
    under_tile = [blocks[:, :-1, n] for n in range(4)] + [blocks[:, 1:, n] for n in range(2)]
    pairs = list(zip(_mixed(_OF_SAMPLES, under_tile), _mixed(_OF_TAPS, kernel), strict=True))
    return _interleaved(_OF_PRODUCTS, barrier([samples @ taps for samples, taps in pairs])), pairs


def _backward(pairs: Any, cotangent: Array) -> tuple[Array, Array]:
    products = _mixed(_OF_PRODUCTS.T, jnp.unstack(barrier(cotangent), axis=2))
    each = list(zip(pairs, products, strict=True))
    for_taps = barrier([jnp.einsum("bti,bto->io", samples, p) for (samples, _), p in each])
    for_samples = barrier([p @ taps.T for (_, taps), p in each])
    own = barrier(_interleaved(_OF_SAMPLES.T[:4], for_samples))
    of_next = barrier(_interleaved(_OF_SAMPLES.T[4:], for_samples))
    own = jnp.pad(own, [(0, 0), (0, 1), (0, 0), (0, 0)])
    for_blocks = own + jnp.pad(of_next, [(0, 0), (1, 0), (0, 2), (0, 0)])
    return barrier((for_blocks, jnp.stack(_mixed(_OF_TAPS.T, for_taps))))


_by_tiles.defvjp(_forward, _backward)
