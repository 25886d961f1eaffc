"""Flax's batch norm, made to leave a batch's padding out of its statistics."""

from functools import cache
from typing import Any

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.engine.rewriting.padding import padding_mask


class _MaskedBatchNorm(nnx.BatchNorm):
    def __call__(
        self, x: Array, use_running_average: bool | None = None, *, mask: Array | None = None
    ) -> Any:
        if mask is None and self.axis not in (0, -x.ndim):
            mask = jnp.expand_dims(padding_mask(len(x)) > 0, range(1, x.ndim))
        return super().__call__(x, use_running_average, mask=mask)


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
