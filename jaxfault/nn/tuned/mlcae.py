"""The multi-layer convolutional auto-encoder of Kancharla et al. (2022), Table 3."""

import math

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.engine.rewriting.axes import barrier
from jaxfault.nn.inputs import MinMax, end_to_end
from jaxfault.nn.tuned.convolutions import SameConv
from jaxfault.nn.tuned.layers import Dense, zeros
from jaxfault.nn.tuned.polyphase import PHASES, NarrowingConv, OutputConv, PooledConv, UpsampledConv
from jaxfault.nn.tuned.rows import to_phases

LATENTS = 20


class Mlcae(nnx.Module):
    """With a stride of 1, the paper's transposed convolutions are plain ones."""

    def __init__(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> None:
        bins, self.scaling = math.prod(shape), MinMax(shape)
        self.conv1 = PooledConv(5, 1, 30, rngs=rngs)
        self.conv2 = NarrowingConv(3, 30, 15, rngs=rngs)
        self.dense1 = Dense(15 * bins // 8, 50, rngs=rngs)
        self.latent = Dense(50, LATENTS, rngs=rngs)
        self.dense2 = Dense(LATENTS, bins // 8, rngs=rngs)
        self.up1 = SameConv(3, 1, 15, rngs=rngs)
        self.up2 = UpsampledConv(5, 15, 30, rngs=rngs)
        # The sigmoid starts far above the spectra. Where a random last kernel is mostly positive,
        # the quickest way down is to kill the decoder's ReLUs, and they never recover.
        self.out = OutputConv(3, 30, 1, rngs=rngs, start=zeros)
        if classes:  # for an objective that classifies; the paper's does not
            self.head = Dense(LATENTS, classes, rngs=rngs)

    def embed(self, inputs: Array) -> Array:
        """(batch, bins) to (batch, 20)."""
        return self._encode(to_phases(end_to_end(self.scaling(inputs)), PHASES), len(inputs)).T

    def reconstruction_error(self, inputs: Array) -> Array:
        """Each window's mean squared error."""
        batch, phases = len(inputs), to_phases(end_to_end(self.scaling(inputs)), PHASES)
        errors = (self._decode(self._encode(phases, batch), batch) - phases) ** 2
        return errors.reshape(-1, batch).mean(axis=0)

    def _encode(self, phases: Array, batch: int) -> Array:
        signal = barrier(nnx.relu(self.conv2(self.conv1(phases, batch), batch)))
        even, odd = jnp.split(signal.reshape(-1, 2 * batch), 2, axis=1)
        return nnx.relu(self.latent.of_rows(nnx.relu(self.dense1.of_rows((even + odd) / 2))))

    def _decode(self, latents: Array, batch: int) -> Array:
        signal = nnx.relu(self.dense2.of_rows(latents))
        doubled = jnp.concatenate([signal, signal], axis=1).reshape(1, -1)
        return nnx.sigmoid(self.out(self.up2(nnx.relu(self.up1(doubled, batch)), batch), batch))
