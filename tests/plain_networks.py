"""Both networks from stock Flax layers: the oracle for the fast ones."""

import jax.numpy as jnp
from flax import nnx


def _flatten(x):
    """Channel by channel, as the dense kernels of the fast networks expect."""
    return x.swapaxes(1, 2).reshape(len(x), -1)


class PlainMlcae(nnx.Module):
    def __init__(self, bins, rngs):
        self.conv1 = nnx.Conv(1, 30, 5, rngs=rngs)
        self.conv2 = nnx.Conv(30, 15, 3, rngs=rngs)
        self.dense1 = nnx.Linear(bins // 8 * 15, 50, rngs=rngs)
        self.latent = nnx.Linear(50, 20, rngs=rngs)
        self.dense2 = nnx.Linear(20, bins // 8, rngs=rngs)
        self.up1 = nnx.ConvTranspose(1, 15, 3, rngs=rngs)
        self.up2 = nnx.ConvTranspose(15, 30, 5, rngs=rngs)
        self.out = nnx.ConvTranspose(30, 1, 3, rngs=rngs)

    def embed(self, inputs):
        x = nnx.avg_pool(nnx.relu(self.conv1(inputs[:, :, None])), (4,), (4,))
        x = nnx.avg_pool(nnx.relu(self.conv2(x)), (2,), (2,))
        return nnx.relu(self.latent(nnx.relu(self.dense1(_flatten(x)))))

    def reconstruction_error(self, inputs):
        x = nnx.relu(self.dense2(self.embed(inputs)))[:, :, None]
        x = nnx.relu(self.up1(jnp.repeat(x, 2, axis=1)))
        x = nnx.relu(self.up2(jnp.repeat(x, 4, axis=1)))
        return ((nnx.sigmoid(self.out(x))[:, :, 0] - inputs) ** 2).mean(axis=1)


def _norm(features, rngs):
    return nnx.BatchNorm(features, momentum=0.9, use_fast_variance=False, rngs=rngs)


class _Backbone(nnx.Module):
    def __init__(self, rngs):
        self.conv1 = nnx.Conv(1, 32, 64, 4, padding="VALID", rngs=rngs)
        self.norm2, self.conv2 = _norm(32, rngs), nnx.Conv(32, 64, 3, padding="VALID", rngs=rngs)
        self.norm3, self.conv3 = _norm(64, rngs), nnx.Conv(64, 96, 3, padding="VALID", rngs=rngs)
        self.norm4, self.conv4 = _norm(96, rngs), nnx.Conv(96, 128, 3, padding="VALID", rngs=rngs)

    def __call__(self, spectra, frozen):
        x = nnx.max_pool(nnx.relu(self.conv1(spectra[:, :, None])), (2,), (2,))
        for number in (2, 3, 4):
            x = getattr(self, f"conv{number}")(getattr(self, f"norm{number}")(x, frozen))
            x = nnx.max_pool(nnx.relu(x), (2,), (2,))
        return _flatten(x)


class _NormedDense(nnx.Module):
    def __init__(self, inputs, outputs, rngs):
        self.norm, self.dense = _norm(inputs, rngs), nnx.Linear(inputs, outputs, rngs=rngs)

    def __call__(self, inputs, frozen):
        return self.dense(self.norm(inputs, frozen))


class PlainPccnn(nnx.Module):
    def __init__(self, width, classes, rngs):
        self.backbone = _Backbone(rngs)
        self.hidden, self.head = _NormedDense(width, 512, rngs), _NormedDense(512, classes, rngs)

    def __call__(self, spectra, frozen):
        return self.head(nnx.relu(self.hidden(self.backbone(spectra, frozen), frozen)), frozen)
