"""Flax's batch norm, made to leave a batch's padding out of its statistics, in few passes."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.engine.rewriting.axes import barrier
from jaxfault.engine.rewriting.padding import padding_mask


class _MaskedBatchNorm(nnx.BatchNorm):
    def __call__(
        self, x: Array, use_running_average: bool | None = None, *, mask: Array | None = None
    ) -> Any:
        running = self.use_running_average if use_running_average is None else use_running_average
        by_rows = self.axis not in (0, -x.ndim)
        usual = self.use_fast_variance and self.dtype is None and x.dtype == jnp.float32
        channels_last = by_rows and self.axis in (-1, x.ndim - 1)
        if running is None or mask is not None or not (usual and channels_last):
            if mask is None and by_rows:
                mask = jnp.expand_dims(padding_mask(len(x)) > 0, range(1, x.ndim))
            return super().__call__(x, use_running_average, mask=mask)
        signal = x.reshape(len(x), -1, x.shape[-1])
        if running:
            mean, variance = self.mean[...], self.var[...]
        else:
            mean, variance = self._moments(signal := barrier(signal))
        scale = 1 if self.scale is None else self.scale[...]
        gain = scale * jax.lax.rsqrt(variance + self.epsilon)
        gain, offset = barrier((gain, (0 if self.bias is None else self.bias[...]) - mean * gain))
        return (signal * gain[None, None] + offset[None, None]).reshape(x.shape)

    def _moments(self, signal: Array) -> tuple[Array, Array]:
        """The batch's mean and variance, which the running ones move towards."""
        rows = padding_mask(len(signal))[:, None]
        weights = rows / (rows.sum() * signal.shape[1])
        # Summed window by window first, the mask costs no pass over the signal.
        sums = barrier((signal.sum(axis=1), (signal * signal).sum(axis=1)))
        mean, square = ((weights * each).sum(axis=0) for each in sums)
        variance = jnp.maximum(square - mean * mean, 0)
        for kept, now in (self.mean, mean), (self.var, variance):
            kept[...] = self.momentum * kept[...] + (1 - self.momentum) * jax.lax.stop_gradient(now)
        return mean, variance


def mask_batch_norms(model: nnx.Module) -> None:
    """Change each of the model's batch norms in place. Its weights and settings stay."""
    for _, module in nnx.iter_modules(model):
        if isinstance(module, nnx.BatchNorm):
            object.__setattr__(module, "__class__", _masked(type(module)))


@cache
def _masked(kind: type) -> type:
    """A user's own subclass keeps its code, and reaches ours through `super()`."""
    if kind is nnx.BatchNorm:
        return _MaskedBatchNorm
    return type(kind)(kind.__name__, (kind, _MaskedBatchNorm), {})
