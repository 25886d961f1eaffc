"""The fast layers against stock Flax layers that hold the same weights."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from jaxfault.engine.compiling import Compiled
from jaxfault.engine.platform import for_cpu
from jaxfault.engine.rewriting.interpreter import rewritten_gradient
from jaxfault.engine.weights import Blueprint, weights_of
from jaxfault.methods.pccnn import Pccnn
from jaxfault.methods.presets import MlcaeKnn
from jaxfault.nn.tuned.convolutions import SameConv
from jaxfault.nn.tuned.pccnn import Backbone, unit_range
from tests.plain_networks import PlainMlcae, PlainPccnn


class Plain:
    def __init__(self, build):
        self.build = lambda shape, classes, rngs: build(rngs)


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


@pytest.mark.parametrize(("bins", "batch", "cpu"), [(512, 32, True), (24, 3, True), (24, 3, False)])
def test_mlcae_outputs_and_gradients_equal_the_plain_network(bins, batch, cpu):
    fast = Blueprint(MlcaeKnn(), (bins,), 4)
    plain = Blueprint(Plain(lambda rngs: PlainMlcae(bins, rngs)), (bins,), 4)
    weights = random_weights(fast, bins)
    scaling = {name: weights.pop(name) for name in ("scaling/low", "scaling/span")}
    inputs = np.random.default_rng(1).random((batch, bins), np.float32)
    scaled = (inputs - scaling["scaling/low"][None]) / scaling["scaling/span"][None]

    def outcome(blueprint):
        def loss(weights, inputs):
            model = blueprint.for_inference(weights | scaling)
            errors = model.reconstruction_error(inputs)
            return errors @ jnp.arange(1.0, batch + 1), (errors, model.embed(inputs))

        def gradients(*arguments):
            with for_cpu(cpu):
                return jax.grad(loss, argnums=(0, 1), has_aux=True)(*arguments)

        return Compiled(gradients, ())

    (for_weights, for_inputs), outputs = outcome(fast)(weights, inputs)
    assert all(np.abs(gradient).max() > 0 for gradient in for_weights.values())
    ours = (for_weights, for_inputs * scaling["scaling/span"][None]), outputs
    assert_close(ours, outcome(plain)(weights, scaled), 2e-5)


@pytest.mark.parametrize(
    ("bins", "frozen"),
    [pytest.param(2048, False, marks=pytest.mark.slow), (300, False), (300, True)],
)
def test_pccnn_outputs_gradients_and_statistics_equal_the_plain_network(bins, frozen):
    fast = Blueprint(Pccnn(), (bins,), 3)
    plain = Blueprint(Plain(lambda rngs: PlainPccnn(Backbone.width(bins), 3, rngs)), (bins,), 3)
    weights, trained = random_weights(fast, bins), fast.names(nnx.Param)
    inputs = np.random.default_rng(1).random((8, bins), np.float32)
    inputs[6:] *= 50  # padding, which must change nothing
    mask, layers = np.float32([1] * 6 + [0] * 2), ("backbone", "hidden", "head") * frozen

    def outcome(blueprint, forward, gradient):
        def loss(parameters):
            model = blueprint.for_training(weights | parameters, jax.random.key(0), layers)
            logits = forward(model)[:6]
            statistics = {k: v for k, v in weights_of(model).items() if k not in trained}
            return jnp.sin(logits).sum(), (logits, statistics)

        (_, outputs), gradients = Compiled(gradient, (loss,))({k: weights[k] for k in trained})
        return gradients, outputs

    ours = outcome(
        fast,
        lambda model: model.stages(jnp.asarray(inputs), 0, 3),
        lambda loss, parameters: rewritten_gradient(loss, parameters, mask),
    )
    theirs = outcome(
        plain,
        lambda model: model(unit_range(inputs[:6]), frozen),
        lambda loss, parameters: jax.value_and_grad(loss, has_aux=True)(parameters),
    )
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
