"""MixStyle (Zhou et al. 2021): early features take on the statistics of another domain's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array
from pydantic import Field
from scipy.special import betaincinv

from jaxfault.common.errors import InputError
from jaxfault.engine.learner import Batch, Loss
from jaxfault.methods.objectives.base import layers_of
from jaxfault.methods.objectives.generalisation import AcrossDomains

_MIXED = (1, 2)  # the convolutions whose inputs are mixed, counted from 0 as they are called
# Drawing among the quantiles of Beta(0.1, 0.1) compiles seconds faster than JAX's sampler.
_SHARES = betaincinv(0.1, 0.1, (np.arange(1024) + 0.5) / 1024).astype(np.float32)
_STREAM = 2  # 1 augments the target


class MixStyle(AcrossDomains):
    traced = ("mix_probability",)

    mix_probability: float = Field(0.5, ge=0, le=1)
    """That of mixing at each place, in each step."""

    def own_module(self, model: Any, inputs: Array, rngs: nnx.Rngs) -> None:
        if len(layers_of(model, nnx.Conv)) < 2:
            raise InputError("The objective mixstyle needs a network with two `nnx.Conv` layers.")

    def loss(self, model: Any, batch: Batch) -> Loss:
        def before(number: int, signal: Array) -> Array:
            if number not in _MIXED:
                return signal
            if len(signal) != len(batch.mask):
                raise InputError("The objective mixstyle needs convolutions of whole windows.")
            key = jax.random.fold_in(batch.key, _STREAM + number)
            return mixed_styles(signal, *self.draw(batch, key))

        with _before_convolutions(model, before):
            return super().loss(model, batch)

    def draw(self, batch: Batch, key: Array) -> tuple[Array, Array]:
        """Each window's partner, which is of another domain, and the share of that one's style."""
        for_partners, for_shares, for_chance = jax.random.split(key, 3)
        domains = getattr(batch.domains, self.domain)
        eligible = (domains[:, None] != domains[None]) & (batch.mask[None] > 0)
        lots = jnp.where(eligible, jax.random.uniform(for_partners, eligible.shape), -1)
        mixes = eligible.any(axis=1) & (jax.random.uniform(for_chance) < self.mix_probability)
        return lots.argmax(axis=1), mixes * jax.random.choice(for_shares, _SHARES, mixes.shape)


def mixed_styles(signal: Array, partners: Array, shares: Array) -> Array:
    """A style is each channel's mean and deviation within a window. No gradient goes through it."""
    positions = tuple(range(1, signal.ndim - 1))
    constant = jax.lax.stop_gradient(signal)
    mean = constant.mean(positions, keepdims=True)
    deviation = jnp.sqrt(constant.var(positions, keepdims=True) + 1e-6)
    shares = jnp.expand_dims(shares, range(1, signal.ndim))
    new_mean, new_deviation = (own + shares * (own[partners] - own) for own in (mean, deviation))
    mixed: Array = (signal - mean) * (new_deviation / deviation) + new_mean
    return mixed


@contextmanager
def _before_convolutions(model: Any, change: Callable[[int, Array], Array]) -> Iterator[None]:
    """Meanwhile the input of the model's n-th convolution goes through `change(n, input)`."""
    calls = count()

    def changed(convolve: Callable[..., Any], signal: Array, *more: Any, **options: Any) -> Any:
        return convolve(change(next(calls), signal), *more, **options)

    layers = [(layer, layer.conv_general_dilated) for layer in layers_of(model, nnx.Conv).values()]
    for layer, convolve in layers:
        layer.conv_general_dilated = partial(changed, convolve)
    try:
        yield
    finally:
        for layer, convolve in layers:
            layer.conv_general_dilated = convolve
