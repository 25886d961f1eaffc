"""The classifiers' convolutions, on signals laid out as in `rows`."""

import jax.numpy as jnp
from jax import Array

from jaxfault.nn.tuned.layers import Kernel
from jaxfault.nn.tuned.rows import (
    affine,
    pairs,
    product,
    rectified_max,
    shifted,
    to_phases,
    transposed,
)

_STRIDE = 4


class Stem(Kernel):
    """From (batch, samples): unpadded, with a stride of 4; then a ReLU and max-pooling by 2."""

    def __call__(self, windows: Array) -> Array:
        taps, batch, step = self.kernel[...][:, 0].T, len(windows), 2 * _STRIDE
        # One product gives both outputs of a pooled pair, from the samples that they span.
        reach = taps.shape[1] + _STRIDE
        length = (windows.shape[1] - reach) // step + 1
        phases = to_phases(jnp.pad(windows, ((0, 0), (0, -windows.shape[1] % step))), step)
        firsts = enumerate(range(0, reach, step))
        patches = jnp.concatenate(
            [phases[: reach - first, n * batch : (n + length) * batch] for n, first in firsts]
        )
        matrix = jnp.concatenate([jnp.pad(taps, ((0, 0), (n, _STRIDE - n))) for n in (0, _STRIDE)])
        left, right = jnp.split(product(matrix, patches), 2)
        return rectified_max(left, right, self.bias[...][:, None])


class SameConv(Kernel):
    """Padded, so that the length stays."""

    def __call__(self, signal: Array, batch: int) -> Array:
        half = len(self.kernel[...]) // 2
        patches = jnp.concatenate([shifted(signal, n * batch) for n in range(half, -half - 1, -1)])
        return affine(self.kernel[...].reshape(len(patches), -1).T, self.bias[...], patches)


class PairedConv(Kernel):
    """Unpadded, 3 taps, of `signal * gain + offset`; then a ReLU and max-pooling by 2.

    Pooling takes outputs in pairs, and Winograd's F(2, 3) gives a pair in 4 products, not 6.
    """

    def __call__(self, signal: Array, batch: int, gain: Array, offset: Array) -> Array:
        even, odd = pairs(signal, batch)
        a, b, c, d = even[:, :-batch], odd[:, :-batch], even[:, batch:], odd[:, batch:]
        bias = self.bias[...] + offset @ self.kernel[...].sum(axis=0)
        first, middle, last = transposed(self.kernel[...] * gain[None, :, None], 0, 2, 1)
        shared = product((first + middle + last) / 2, b + c) + bias[:, None]
        opposed = product((first - middle + last) / 2, c - b)
        left, right = product(first, a - c) + opposed, product(last, d - b) - opposed
        return rectified_max(left, right, shared)
