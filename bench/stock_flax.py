"""The networks of networks.py in stock Flax layers, as a user's method file."""

from functools import partial

import jax
import jax.numpy as jnp
from flax import nnx

from bench import networks as spec
from jaxfault import NetworkMethod, Waveform


class Branches(nnx.Module):
    def __init__(self, join, branches):
        self.join, self.branches = join, nnx.List(branches)

    def __call__(self, x):
        return self.join([branch(x) for branch in self.branches])


def layer_for(layer, shape, rngs):
    rank, channels = len(shape) - 2, shape[-1]
    match layer:
        case spec.Conv(outputs, taps, stride, same, dilation, depthwise, bias):
            return nnx.Conv(
                *(channels, outputs or channels, (taps,) * rank, stride),
                padding="SAME" if same else "VALID",
                kernel_dilation=dilation,
                feature_group_count=channels if depthwise else 1,
                use_bias=bias,
                rngs=rngs,
            )
        case spec.MaxPool(taps, stride, same):
            sizes = (taps,) * rank, (stride,) * rank
            return lambda x: nnx.max_pool(x, *sizes, "SAME" if same else "VALID")
        case spec.Dense(outputs):
            return nnx.Linear(channels, outputs, rngs=rngs)
        case spec.Dropout(rate):
            return nnx.Dropout(rate, rngs=rngs)
        case spec.Square(side):
            return lambda x: x.reshape(len(x), side, side, 1)
        case spec.Added(branches) | spec.Joined(branches):
            join = sum if isinstance(layer, spec.Added) else partial(jnp.concatenate, axis=-1)
            return Branches(join, [chain(branch, shape, rngs)[0] for branch in branches])
        case spec.NORM:
            return nnx.BatchNorm(channels, momentum=0.9, rngs=rngs)
    flatten, mean = lambda x: x.reshape(len(x), -1), lambda x: x.mean(axis=1)
    return {spec.RELU: nnx.relu, spec.FLATTEN: flatten, spec.MEAN: mean}[layer]


def chain(layers, shape, rngs):
    """The layers one after another, and the shape of what they give."""
    built = []
    for layer in layers:
        built.append(layer_for(layer, shape, rngs))
        trial = partial(layer_for, layer, shape)
        shape = jax.eval_shape(lambda x, trial=trial: trial(nnx.Rngs(0))(x), jnp.zeros(shape)).shape
    return nnx.Sequential(*built or [lambda x: x]), shape


class Network(nnx.Module):
    def __init__(self, layers, samples, classes, rngs):
        self.body, (_, width) = chain(layers, (1, samples, 1), rngs)
        self.head = nnx.Linear(width, classes, rngs=rngs)

    def embed(self, windows):
        return self.body(windows[..., None])


class Stock(NetworkMethod):
    name = "stock"
    layers: str = "udtl"

    def view(self):
        return Waveform(self.window)

    def network(self, shape, classes, rngs):
        return Network(spec.NETWORKS[self.layers], shape[0], classes, rngs)
