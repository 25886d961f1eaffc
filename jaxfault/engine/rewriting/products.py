"""A convolution along one axis as a matrix product.

A few neighbouring outputs make one row of the result, and the block of samples that they advance
by makes one row of the signal. That turns a stride, upsampling and a long kernel alike into a few
shifts by whole rows.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxfault.common.arrays import Bools, Ints
from jaxfault.engine.rewriting import winograd
from jaxfault.engine.rewriting.axes import Axis, barrier, padded

_MOST_SHIFTS = 8


def along_one_axis(axis: Axis, signal: Array, kernel: Array) -> Array:
    """(batch, length, inputs) and (taps, inputs, outputs) to (batch, positions, outputs)."""
    if axis.taps > max(_MOST_SHIFTS, 8 * axis.outputs):
        return _output_by_output(axis, signal, kernel)
    if winograd.suits(axis, signal):
        return winograd.three_taps(axis, signal, kernel)
    batch, _, inputs = signal.shape
    together = _outputs_in_a_row(axis)
    block, rows = together * axis.stride // axis.upsampling, -(-axis.outputs // together)
    samples, meets = _samples_met(axis, together)
    if not len(samples):
        return jnp.zeros((batch, axis.outputs, kernel.shape[-1]), signal.dtype)
    first, (shifts, places) = samples[0], np.divmod(samples - samples[0], block)
    length = (rows + shifts[-1]) * block
    signal = padded(barrier(signal), 1, (-first, length + first - axis.length, 0))
    blocks = signal.reshape(batch, -1, block * inputs)
    # Samples that lie side by side in one block are one slice.
    breaks = 1 + np.flatnonzero((np.diff(samples) > 1) | (np.diff(shifts) > 0))
    runs = np.split(np.arange(len(samples)), breaks)
    pieces = [
        blocks[:, shifts[a] : shifts[a] + rows, places[a] * inputs : (places[b] + 1) * inputs]
        for a, b in (run[[0, -1]] for run in runs)
    ]
    patches = barrier(jnp.concatenate(pieces, axis=-1).reshape(batch * rows, -1))
    if together > 1 or len(samples) < axis.taps:
        choice = meets.astype(kernel.dtype)
        kernel = jnp.einsum("sat,tio->siao", choice, kernel, precision="highest")
    result = barrier(_product(patches, kernel.reshape(patches.shape[1], -1)))
    return result.reshape(batch, rows * together, -1)[:, : axis.outputs]


def _outputs_in_a_row(axis: Axis) -> int:
    """At least one cycle of the upsampling; more, where a long kernel would need many shifts."""
    cycle = axis.upsampling // math.gcd(axis.upsampling, axis.stride)
    shifts = axis.taps // (cycle * axis.stride)
    return cycle * (1 if shifts <= _MOST_SHIFTS or axis.dilation > 1 else min(16, shifts // 3))


def _samples_met(axis: Axis, together: int) -> tuple[Ints, Bools]:
    """The samples that the first row's outputs read; and by sample and output, with which tap."""
    starts = np.arange(together) * axis.stride - axis.padding[0]
    places = starts[:, None] + np.arange(axis.taps) * axis.dilation
    samples = np.unique(places[places % axis.upsampling == 0]) // axis.upsampling
    return samples, samples[:, None, None] * axis.upsampling == places


def _output_by_output(axis: Axis, signal: Array, kernel: Array) -> Array:
    """For a kernel nearly as long as the signal, as in the gradient of another kernel."""
    reach = (axis.taps - 1) * axis.dilation + 1
    signal = axis.spread(signal, 1, 0, (axis.outputs - 1) * axis.stride + reach)
    starts = range(0, axis.outputs * axis.stride, axis.stride)
    spans = [jax.lax.slice_in_dim(signal, at, at + reach, axis.dilation, 1) for at in starts]
    return jnp.stack([jnp.tensordot(barrier(span), kernel) for span in spans], axis=1)


@jax.custom_vjp
def _product(patches: Array, matrix: Array) -> Array:
    return patches @ matrix


def _product_backward(saved: tuple[Array, Array], cotangent: Array) -> tuple[Array, Array]:
    """XLA sums over many rows fastest with the narrower side on the left."""
    patches, matrix = saved
    wide = patches.shape[1] > cotangent.shape[1]
    for_matrix = barrier(cotangent.T @ patches).T if wide else patches.T @ cotangent
    return cotangent @ matrix.T, for_matrix


_product.defvjp(lambda *both: (_product(*both), both), _product_backward)
