"""The fast layers against stock Flax layers that hold the same weights."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from jaxfault.engine.compiling import Compiled
from jaxfault.engine.weights import Blueprint, weights_of
from jaxfault.methods.adaptation import Mdian
from jaxfault.methods.mlcae_knn import MlcaeKnn
from jaxfault.methods.pccnn import Pccnn
from jaxfault.nn.tuned.convolutions import SameConv
from jaxfault.nn.tuned.pccnn import Backbone
from tests.plain_networks import PlainMlcae, PlainPccnn


class Plain:
    def __init__(self, build):
        self.network = lambda shape, classes, rngs: build(rngs)


def random_weights(blueprint, seed):
    """Biases and statistics too, since zeros and ones would hide a mistake in their use."""
    rng, weights = np.random.default_rng(seed), {}
    for name, array in jax.eval_shape(blueprint.initial_weights, jax.random.key(0)).items():
        if name.endswith("kernel"):
            values = rng.normal(0, 1.3 / np.sqrt(np.prod(array.shape[:-1])), array.shape)
        else:
            values = rng.normal(0.1, 0.1, array.shape) + name.endswith(("var", "scale", "span"))
        weights[name] = jnp.asarray(values, jnp.float32)
    return weights


def assert_close(ours, theirs, tolerance=2e-4):
    for mine, other in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        np.testing.assert_allclose(mine, other, rtol=0, atol=tolerance * np.abs(other).max() + 1e-7)


@pytest.mark.parametrize(("bins", "parameters"), [(512, 54_390), (2048, 202_422)])
def test_mlcae_has_the_stated_size(bins, parameters):
    blueprint = Blueprint(MlcaeKnn(), (bins,), 4)
    layout = jax.eval_shape(blueprint.initial_weights, jax.random.key(0))
    assert sum(layout[name].size for name in blueprint.names(nnx.Param)) == parameters


@pytest.mark.parametrize(("bins", "batch"), [(512, 32), (24, 3)])
def test_mlcae_outputs_and_gradients_equal_the_plain_network(bins, batch):
    fast = Blueprint(MlcaeKnn(), (bins,), 4)
    plain = Blueprint(Plain(lambda rngs: PlainMlcae(bins, rngs)), (bins,), 4)
    weights = random_weights(fast, bins)
    scaling = {name: weights.pop(name) for name in ("scaling/low", "scaling/span")}
    inputs = np.random.default_rng(1).random((batch, bins), np.float32)
    scaled = (inputs - scaling["scaling/low"][None]) / scaling["scaling/span"][None]

    def outcome(blueprint):
        def loss(weights, inputs):
            model = blueprint.assemble(weights | scaling)
            errors = model.reconstruction_error(inputs)
            return errors @ jnp.arange(1.0, batch + 1), (errors, model.embed(inputs))

        return Compiled(jax.grad(loss, argnums=(0, 1), has_aux=True), ())

    (for_weights, for_inputs), outputs = outcome(fast)(weights, inputs)
    assert all(np.abs(gradient).max() > 0 for gradient in for_weights.values())
    ours = (for_weights, for_inputs * scaling["scaling/span"][None]), outputs
    assert_close(ours, outcome(plain)(weights, scaled), 2e-5)


@pytest.mark.parametrize(("bins", "frozen"), [(2048, False), (300, False), (300, True)])
def test_pccnn_outputs_gradients_and_statistics_equal_the_plain_network(bins, frozen):
    fast = Blueprint(Pccnn(), (bins,), 3)
    plain = Blueprint(Plain(lambda rngs: PlainPccnn(Backbone.width(bins), 3, rngs)), (bins,), 3)
    weights, trained = random_weights(fast, bins), fast.names(nnx.Param)
    inputs = np.random.default_rng(1).random((8, bins), np.float32)
    inputs[6:] *= 50  # padding, which must change nothing
    mask = None if frozen else np.float32([1] * 6 + [0] * 2)

    def outcome(blueprint, forward):
        def loss(parameters):
            model = blueprint.assemble(weights | parameters)
            logits = forward(model)[:6]
            statistics = {k: v for k, v in weights_of(model).items() if k not in trained}
            return jnp.sin(logits).sum(), (logits, statistics)

        return Compiled(jax.grad(loss, has_aux=True), ())({k: weights[k] for k in trained})

    ours = outcome(fast, lambda model: model.stages(jnp.asarray(inputs), 0, 3, mask))
    theirs = outcome(plain, lambda model: model(inputs[:6], frozen))
    assert_close(ours[1], theirs[1])
    largest = max(np.abs(gradient).max() for gradient in theirs[0].values())
    for name in trained:  # a bias just before a batch norm has a gradient of rounding error alone
        np.testing.assert_allclose(ours[0][name], theirs[0][name], atol=2e-4 * largest, rtol=1e-3)


def test_pccnn_flattens_to_the_published_width():
    assert Backbone.width(2048) == 3712


@pytest.mark.parametrize("taps", [1, 3, 5])
def test_a_padded_convolution_equals_lax(taps):
    layer = SameConv(taps, 4, 6, rngs=nnx.Rngs(0))
    signal = np.random.default_rng(0).normal(size=(2, 9, 4)).astype(np.float32)
    layout = "NWC", "WIO", "NWC"
    expected = jax.lax.conv_general_dilated(
        signal, layer.kernel[...], (1,), "SAME", None, None, layout
    )
    assert_close(layer(signal.T.reshape(4, -1), 2).reshape(6, 9, 2).T, expected)


def test_the_comparison_network_learns_nothing_from_padding():
    blueprint = Blueprint(Mdian(), (128,), 3)
    weights = random_weights(blueprint, 0)
    embed = jax.jit(lambda x: blueprint.assemble(weights).embed(x, jnp.float32([1, 1, 1, 0]))[:3])
    inputs = np.random.default_rng(0).random((4, 128), np.float32)
    np.testing.assert_array_equal(embed(inputs), embed(inputs * np.float32([[1], [1], [1], [9]])))
