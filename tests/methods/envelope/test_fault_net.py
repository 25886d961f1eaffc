import jax
import numpy as np
from flax import nnx

from jaxfault.methods.envelope.fault_lines import FEATURE_SHAPE
from jaxfault.methods.envelope.network import FaultNet, jitter


def test_a_missing_ball_order_rules_that_class_out_and_leaves_the_others_alone():
    network = FaultNet(FEATURE_SHAPE[-1], rngs=nnx.Rngs(0))
    features = jax.random.normal(jax.random.key(0), (8, *FEATURE_SHAPE))
    without = features.at[:, 2].set(0)
    np.testing.assert_allclose(network(without)[:, :3], network(features)[:, :3], atol=1e-6)
    noisy = jitter(without, jax.random.key(1))
    assert (noisy != without).any()
    assert jax.nn.softmax(network(noisy))[:, 3].max() < 1e-9
