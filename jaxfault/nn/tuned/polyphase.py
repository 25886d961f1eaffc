"""The auto-encoder's convolutions, which never build a signal at its full rate.

Signals are laid out as in `rows`, with four neighbouring samples as four phases of one position.
On a CPU the wide layers take one phase at a time, which fits a core's cache where all four would
not, and their gradients are written by hand. The layers hold ordinary kernels, and pad as "same"
does.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.engine.platform import for_cpu
from jaxfault.engine.rewriting.axes import barrier
from jaxfault.nn.tuned.layers import Kernel
from jaxfault.nn.tuned.rows import affine, padded, product, shifted, transposed, with_ones

PHASES = 4


class PooledConv(Kernel):
    """From one channel: a convolution of 5 taps, a ReLU, and the mean of each 4 samples.

    The result has two spare things for `NarrowingConv` to drop. Channels of zeros fill a vector's
    width. One more position keeps rows from lying a multiple of 4 kB apart, where they would evict
    each other from a CPU's cache.
    """

    def __call__(self, phases: Array, batch: int) -> Array:
        # The 4 outputs of a position see 8 samples between them: 2 before, its own, and 2 after.
        before, after = padded(phases[2:], batch, 0), padded(phases[:2], -batch, 2 * batch)
        samples = jnp.concatenate([before, padded(phases, 0, batch), after])
        spare = -len(self.bias[...]) % 8
        taps, bias = (
            padded(w / PHASES, 0, spare) for w in (self.kernel[...][:, 0], self.bias[...])
        )
        layer = _rectified_sum if for_cpu.value else _rectified_sum.fun
        return layer(*barrier((taps, bias, samples)))


class NarrowingConv(Kernel):
    """3 taps, to fewer channels: each tap multiplies first, and the smaller results are shifted."""

    def __call__(self, signal: Array, batch: int) -> Array:
        matrix = self.kernel[...].transpose(0, 2, 1).reshape(-1, self.kernel.shape[1])
        matrix = padded(matrix, 0, len(signal) - matrix.shape[1])
        before, own, after = jnp.split(product(matrix, signal), 3)
        before, after = padded(before, batch, -2 * batch), padded(after[:, batch:-batch], 0, batch)
        return before + padded(own, 0, -batch) + after + self.bias[...][:, None]


class Upsampled(NamedTuple):
    """A signal that is not yet built: phase p is relu(start + sum(taps[: p + 1]) @ change)."""

    start: Array
    taps: Array
    change: Array


class UpsampledConv(Kernel):
    """Each position repeated 4 times, a convolution of 5 taps, and a ReLU.

    The result has a position more than the input, and starts two samples early: the 4 samples
    between the middles of two neighbours then depend on those two alone. Phase p has p + 1 taps
    on the later one, so it is the earlier under all the taps plus their difference under those.
    """

    def __call__(self, signal: Array, batch: int) -> Upsampled:
        earlier, later = padded(signal, batch, 0), padded(signal, 0, batch)
        taps = self.kernel[...][::-1].transpose(0, 2, 1)
        start = affine(taps.sum(axis=0), self.bias[...], earlier)
        return Upsampled(start, taps[:PHASES], later - earlier)


class OutputConv(Kernel):
    """3 taps to one channel, from what `UpsampledConv` gives to phases at their usual places."""

    def __call__(self, signal: Upsampled, batch: int) -> Array:
        times_phases = _times_each_phase if for_cpu.value else _times_all_phases
        products = times_phases(barrier(self.kernel[...][:, :, 0]), signal)
        # The first two samples and the last two lie outside the signal.
        usual = [rows[:, :-batch] for rows in products[2:]] + [r[:, batch:] for r in products[:2]]
        for_next, own, for_previous = zip(*usual, strict=True)
        before = [shifted(for_next[-1], batch), *for_next[:-1]]
        after = [*for_previous[1:], shifted(for_previous[0], -batch)]
        phases = list(map(_total, zip(before, own, after, strict=True)))
        return jnp.stack(phases) + self.bias[...][:, None]


def _total(arrays: Iterable[Array]) -> Array:
    return reduce(jnp.add, arrays)


def _thin_product(taps: Array, rows: Array) -> Array:
    """`taps.T @ rows` for a few rows, as plain sums that XLA fuses with the steps around them."""
    return _total(tap[:, None] * row[None] for tap, row in zip(taps, rows, strict=True))


def _seen_by_phase(samples: Array) -> list[Array]:
    return [samples[phase:][: len(samples) - PHASES + 1] for phase in range(PHASES)]


def _filtered(taps: Array, bias: Array, samples: Array) -> list[Array]:
    return [_thin_product(taps, seen) + bias[:, None] for seen in _seen_by_phase(samples)]


@jax.custom_vjp
def _rectified_sum(taps: Array, bias: Array, samples: Array) -> Array:
    return barrier(_total(jnp.maximum(phase, 0) for phase in _filtered(taps, bias, samples)))


def _rectified_sum_backward(saved: Any, cotangent: Array) -> Any:
    taps, _, samples = saved
    # Which ReLUs were on, a bit a phase: a sixteenth of the memory that their outputs would take.
    on = barrier(_total((x > 0).astype(jnp.uint8) << p for p, x in enumerate(_filtered(*saved))))
    for_weights, for_samples = [], []
    for phase, seen in enumerate(_seen_by_phase(samples)):
        passed = barrier(jnp.where((on & 1 << phase) != 0, cotangent, 0))
        for_weights.append(passed @ barrier(with_ones(seen)).T)
        for_samples.append(jnp.pad(taps @ passed, ((phase, PHASES - 1 - phase), (0, 0))))
    total = _total(for_weights)
    return total.T[: len(taps)], total[:, -1], _total(for_samples)


_rectified_sum.defvjp(lambda *given: (_rectified_sum(*given), given), _rectified_sum_backward)


def _times_all_phases(matrix: Array, signal: Upsampled) -> list[Array]:
    start, taps, change = signal
    phases = nnx.relu(start[None] + taps.cumsum(axis=0) @ change)
    # As sums, these fuse with the ReLU, whose output a product would need in memory.
    return list(jnp.stack([(phases * row[None, :, None]).sum(axis=1) for row in matrix], axis=1))


@jax.custom_vjp
def _times_each_phase(matrix: Array, signal: Upsampled) -> list[Array]:
    return _times_each_phase_forward(matrix, signal)[0]


def _times_each_phase_forward(matrix: Array, signal: Upsampled) -> tuple[list[Array], Any]:
    start, taps, change = signal
    spare = -len(change) % 8  # so that the rows fill a vector's width
    change, sums = jnp.pad(change, ((0, spare), (0, 0))), padded(taps.cumsum(axis=0), 0, spare)
    phases = [barrier(jnp.maximum(start + each @ change, 0)) for each in sums]
    return [matrix @ phase for phase in phases], (matrix, taps, change, phases)


def _times_each_phase_backward(saved: Any, cotangents: list[Array]) -> Any:
    """From the last phase to the first, since a tap acts on its own phase and all later ones."""
    matrix, taps, change, phases = saved
    for_matrix, for_taps, for_change, later = [], [], [], jnp.zeros_like(phases[0])
    for tap, phase, cotangent in reversed([*zip(taps, phases, barrier(cotangents), strict=True)]):
        for_matrix.append(phase @ cotangent.T)
        later = barrier(later + jnp.where(phase > 0, _thin_product(matrix, cotangent), 0))
        for_taps.append(barrier(later @ change.T)[:, : tap.shape[1]])
        for_change.append(transposed(tap) @ later)
    return _total(for_matrix).T, Upsampled(later, jnp.stack(for_taps[::-1]), _total(for_change))


_times_each_phase.defvjp(_times_each_phase_forward, _times_each_phase_backward)
