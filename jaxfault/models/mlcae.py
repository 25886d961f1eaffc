"""The multi-layer convolutional auto-encoder of Kancharla et al. (2022), Table 3."""

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.models.layers import Conv, MinMax, dense, flatten, padded


class Mlcae(nnx.Module):
    def __init__(self, bins: int, rngs: nnx.Rngs) -> None:
        self.scaling = MinMax(bins)
        self.conv1 = Conv(5, 1, 30, rngs)
        self.conv2 = Conv(3, 30, 15, rngs)
        self.dense1 = dense(bins // 8 * 15, 50, rngs)
        self.latent = dense(50, 20, rngs)
        self.dense2 = dense(20, bins // 8, rngs)
        self.up1 = Conv(3, 1, 15, rngs)
        self.up2 = Conv(5, 15, 30, rngs)
        self.out = Conv(3, 30, 1, rngs)

    def embed(self, inputs: Array) -> Array:
        x = self.scaling(inputs).T[:, :, None]
        x = nnx.relu(self.conv1(padded(x, 2)))
        x = x.reshape(-1, 4, *x.shape[1:]).mean(1)
        x = nnx.relu(self.conv2(padded(x, 1)))
        x = x.reshape(-1, 2, *x.shape[1:]).mean(1)
        return nnx.relu(self.latent(nnx.relu(self.dense1(flatten(x)))))

    def reconstruction_error(self, inputs: Array) -> Array:
        x = nnx.relu(self.dense2(self.embed(inputs))).T[:, :, None]
        x = nnx.relu(self.up1(padded(jnp.repeat(x, 2, 0), 1)))
        x = nnx.relu(self.up2(padded(jnp.repeat(x, 4, 0), 2)))
        x = nnx.sigmoid(self.out(padded(x, 1)))[:, :, 0].T
        return ((x - self.scaling(inputs)) ** 2).mean(1)
