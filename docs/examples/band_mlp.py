"""A method of your own: the energy in a few frequency bands, through a small network."""

import jax.numpy as jnp
from flax import nnx

from jaxfault import NetworkMethod


class BandNetwork(nnx.Module):
    def __init__(self, bands, classes, rngs):
        self.bands = bands
        self.hidden = nnx.Linear(bands, 32, rngs=rngs)
        self.head = nnx.Linear(32, classes, rngs=rngs)  # from the embedding to the logits

    def embed(self, spectra):
        """(windows, bins) to (windows, 32)."""
        energy = (spectra**2).reshape(len(spectra), self.bands, -1).mean(axis=2)
        level = jnp.log(energy + 1e-12)
        shape = level - level.mean(axis=1, keepdims=True)  # so that gain does not matter
        return nnx.relu(self.hidden(shape))


class BandMlp(NetworkMethod):
    name = "band-mlp"

    # Every field is a setting, which a suite can set or sweep: band-mlp[bands=16].
    bands: int = 32
    epochs: int = 20
    learning_rate: float = 3e-3

    def network(self, shape, classes, rngs):
        return BandNetwork(self.bands, classes, rngs)
