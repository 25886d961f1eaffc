"""The auto-encoder's convolutions, which never build a signal at its full rate.

Signals are laid out as in `rows`, with four neighbouring samples as four phases of one position.
The layers hold ordinary kernels, and pad as "same" does.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxfault.models.layers import Kernel
from jaxfault.models.rows import affine, padded, product, settled, shifted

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
        matrix = jnp.concatenate([padded(taps.T, phase, 3 - phase) for phase in range(PHASES)])
        outputs = product(matrix, samples) + settled(jnp.tile(bias, PHASES))[:, None]
        return _sum_of_phases(jax.nn.relu(outputs))


class NarrowingConv(Kernel):
    """3 taps, to fewer channels: each tap multiplies first, and the smaller results are shifted."""

    def __call__(self, signal: Array, batch: int) -> Array:
        matrix = self.kernel[...].transpose(0, 2, 1).reshape(-1, self.kernel.shape[1])
        matrix = padded(matrix, 0, len(signal) - matrix.shape[1])
        before, own, after = jnp.split(product(matrix, signal), 3)
        before, after = padded(before, batch, -2 * batch), padded(after[:, batch:-batch], 0, batch)
        return before + padded(own, 0, -batch) + after + self.bias[...][:, None]


class UpsampledConv(Kernel):
    """Each position repeated 4 times, a convolution of 5 taps, and a ReLU.

    The result has a position more than the input, and starts two samples early: the 4 samples
    between the middles of two neighbours then depend on those two alone. Phase p has p + 1 taps
    on the later one, so it is the earlier under all the taps plus their difference under those.
    """

    def __call__(self, signal: Array, batch: int) -> Array:
        earlier, later = padded(signal, batch, 0), padded(signal, 0, batch)
        sums = jnp.cumsum(self.kernel[...][::-1], axis=0).transpose(0, 2, 1)
        shared = affine(sums[PHASES], self.bias[...], earlier)
        matrix = sums[:PHASES].reshape(-1, len(signal))
        changes = affine(matrix, jnp.zeros(len(matrix)), later - earlier)
        return _rectified_sum(changes, shared)


class OutputConv(Kernel):
    """3 taps to one channel, from what `UpsampledConv` gives to phases at their usual places."""

    def __call__(self, signal: Array, batch: int) -> Array:
        # Each pair of phases reaches 4 outputs. Keeping the pairs apart lets the two that lie
        # outside the signal, one at each end, be cut off.
        taps = self.kernel[...][::-1, :, 0]
        pair = jnp.concatenate([jnp.pad(taps, ((p, 1 - p), (0, 0))) for p in range(2)], axis=1)
        reach = product(jnp.kron(np.eye(2, dtype=np.float32), pair), signal)
        late, early = reach[:4, batch:], reach[4:, :-batch]
        phases = [
            early[1] + shifted(late[3], batch),
            early[2] + late[0],
            early[3] + late[1],
            shifted(early[0], -batch) + late[2],
        ]
        return jnp.stack(phases) + self.bias[...][:, None]


@jax.custom_vjp
def _rectified_sum(changes: Array, shared: Array) -> Array:
    """relu(changes + shared) for each phase, with one pass over the phases each way."""
    return jnp.concatenate([jnp.maximum(each + shared, 0) for each in _by_phase(changes)])


def _rectified_sum_forward(changes: Array, shared: Array) -> tuple[Array, Array]:
    outputs = settled(_rectified_sum(changes, shared))
    return outputs, outputs


def _rectified_sum_backward(outputs: Array, slope: Array) -> tuple[Array, Array]:
    slope = settled(jnp.where(outputs > 0, slope, 0))
    return slope, _sum_of_phases(slope)


_rectified_sum.defvjp(_rectified_sum_forward, _rectified_sum_backward)


def _by_phase(rows: Array) -> list[Array]:
    width = len(rows) // PHASES
    return [rows[phase * width : (phase + 1) * width] for phase in range(PHASES)]


def _sum_of_phases(rows: Array) -> Array:
    first, *others = _by_phase(rows)
    return sum(others, start=first)
