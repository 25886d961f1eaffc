"""Rewritten steps against JAX's own, over random shapes and options."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from jax import lax

from jaxfault.engine.compiling import Compiled
from jaxfault.engine.rewriting.interpreter import rewritten, rewritten_gradient
from jaxfault.engine.rewriting.padding import padding_mask

SLOW_STEPS = "convolution|reduce_window|select_and_scatter"


def assert_same(function, *arguments, stacked=False):
    """Outputs and gradients, of one call or of two under `vmap`; and nothing slow is left."""

    def loss(arguments):
        outputs = function(*arguments)
        return (jnp.sin(jnp.arange(outputs.size)).reshape(outputs.shape) * outputs).sum(), outputs

    def ours(arguments):
        (_, outputs), gradients = rewritten_gradient(loss, arguments, jnp.ones(1))
        return outputs, rewritten(function, *arguments), gradients

    def stock(arguments):
        gradients, outputs = jax.grad(loss, has_aux=True)(arguments)
        return outputs, outputs, gradients

    if stacked:
        arguments = jax.tree.map(lambda array: np.stack([array, -2 * array]), arguments)
        ours, stock = jax.vmap(ours), jax.vmap(stock)
    lowered = jax.jit(ours).lower(arguments)
    assert not re.findall(f"stablehlo.({SLOW_STEPS})", lowered.as_text())
    results = lowered.compile()(arguments), Compiled(stock, ())(arguments)
    for mine, theirs in zip(*map(jax.tree.leaves, results), strict=True):
        np.testing.assert_allclose(mine, theirs, rtol=0, atol=3e-5 * np.abs(theirs).max() + 1e-7)


def random_convolution(rng):
    rank = int(rng.choice([1, 1, 2, 2, 3]))

    def each(*choices):
        return tuple(map(int, rng.choice(choices, rank)))

    taps = each(1, 2, 3, 3, 4, 7, 15, 40) if rank == 1 else each(1, 2, 3, 3)
    upsampling, dilation = each(1, 1, 1, 2, 3), each(1, 1, 1, 2, 3)
    lengths = [int(rng.integers(2, 12)) + t * d for t, d in zip(taps, dilation, strict=True)]
    groups, inputs, outputs = (
        int(rng.choice(c)) for c in ([1, 1, 1, 2, 3], [1, 1, 2, 5], [1, 2, 4])
    )
    of_signal, of_kernel, of_result = (tuple(map(int, rng.permutation(rank + 2))) for _ in range(3))
    signal = rng.normal(size=(2, groups * inputs, *lengths)).transpose(np.argsort(of_signal))
    kernel = rng.normal(size=(groups * outputs, inputs, *taps)).transpose(np.argsort(of_kernel))
    options = {
        "window_strides": each(1, 1, 2, 3, 4, 16) if rank == 1 else each(1, 1, 2, 3),
        "padding": list(zip(each(-1, 0, 0, 1, 5), each(-1, 0, 1, 2), strict=True)),
        "lhs_dilation": upsampling,
        "rhs_dilation": dilation,
        "dimension_numbers": lax.ConvDimensionNumbers(of_signal, of_kernel, of_result),
        "feature_group_count": groups,
    }
    return (lambda x, w: lax.conv_general_dilated(x, w, **options)), *map(
        np.float32, (signal, kernel)
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_convolution(seed):
    assert_same(*random_convolution(np.random.default_rng(seed)), stacked=seed % 4 == 0)


@pytest.mark.parametrize("seed", range(8))
def test_three_taps_on_many_channels(seed):
    rng = np.random.default_rng(seed)
    rank, inputs = 1 + seed % 2, rng.integers(16, 40)
    signal = np.float32(rng.normal(size=(2, *rng.integers(7, 20, rank), inputs)))
    layer = nnx.Conv(
        inputs,
        5,
        (3,) * rank,
        padding=[*map(tuple, rng.integers(0, 3, (rank, 2)).tolist())],
        rngs=nnx.Rngs(seed),
    )
    graph, state = nnx.split(layer)
    assert_same(lambda state, x: nnx.merge(graph, state)(x), state, signal, stacked=seed < 2)


@pytest.mark.parametrize("seed", range(24))
def test_any_pooling_also_of_equal_values(seed):
    rng = np.random.default_rng(seed)
    rank = int(rng.integers(1, 3))
    window = tuple(map(int, rng.choice([1, 2, 2, 3, 5, 12], rank)))
    strides = window if rng.random() < 0.5 else tuple(map(int, rng.integers(1, 5, rank)))
    pool, padding = (nnx.max_pool, nnx.avg_pool)[seed % 3 == 0], str(rng.choice(["SAME", "VALID"]))
    signal = np.float32(rng.integers(-2, 3, (2, *(w + rng.integers(20) for w in window), 3)))
    assert_same(lambda x: pool(x, window, strides, padding), signal, stacked=seed % 4 == 0)


@pytest.mark.parametrize(
    "layer",
    [
        lambda rngs: nnx.ConvTranspose(4, 3, 4, 2, rngs=rngs),
        lambda rngs: nnx.ConvTranspose(4, 3, 3, 3, padding="VALID", rngs=rngs),
        lambda rngs: nnx.Conv(4, 8, 3, padding="CIRCULAR", rngs=rngs),
        lambda rngs: nnx.Conv(4, 8, 3, kernel_dilation=4, padding="CAUSAL", rngs=rngs),
        lambda rngs: nnx.Conv(4, 4, 5, feature_group_count=4, rngs=rngs),
    ],
)
def test_flaxs_layers(layer):
    graph, state = nnx.split(layer(nnx.Rngs(0)))
    signal = np.random.default_rng(0).normal(size=(2, 21, 4)).astype(np.float32)
    assert_same(lambda state, x: nnx.merge(graph, state)(x), state, signal)


def block(x, w):
    convolved = lax.conv_general_dilated(x, w, (1,), "SAME", None, None, ("NWC", "WIO", "NWC"))
    return nnx.max_pool(jnp.tanh(convolved), (3,), (1,), "SAME")


@jax.custom_vjp
def reversed_gradient(x, w):
    return block(x, w)


reversed_gradient.defvjp(lambda x, w: (block(x, w), (x, w)), lambda s, g: jax.vjp(block, *s)[1](-g))


@jax.custom_jvp
def doubled_tangent(x, w):
    return block(x, w)


doubled_tangent.defjvp(lambda p, t: (block(*p), 2 * jax.jvp(block, p, t)[1]))


@pytest.mark.parametrize(
    "function",
    [
        jax.jit(lambda x, w: jax.jit(block)(x, w) + x),
        jax.checkpoint(block),
        lambda x, w: lax.scan(lambda x, w: (block(x, w), x), x, jnp.stack([w, -w]), reverse=True)[
            1
        ],
        lambda x, w: lax.cond(x.sum() > 0, block, lambda x, w: -block(x, w), x, w),
        lambda x, w: jax.vmap(block, (None, 0))(x, jnp.stack([w, -w])),
        lambda x, w: jax.grad(lambda x: jnp.sin(block(x, w)).sum())(x),
        reversed_gradient,
        doubled_tangent,
    ],
    ids=["jit", "remat", "scan", "cond", "vmap", "grad", "custom_vjp", "custom_jvp"],
)
def test_steps_inside_other_steps(function):
    rng = np.random.default_rng(0)
    assert_same(
        function, np.float32(rng.normal(size=(2, 90, 3))), np.float32(rng.normal(size=(3, 3, 3)))
    )


def test_a_while_loop_is_entered_and_what_has_no_rule_still_runs():
    def function(x, w):
        looped = lax.while_loop(lambda c: c[0] < 2, lambda c: (c[0] + 1, block(c[1], w)), (0, x))[1]
        return looped, lax.reduce_window(
            (9 * x).astype(int), 0, lax.add, (1, 2, 1), (1, 2, 1), "VALID"
        )

    x, w = np.float32(np.random.default_rng(0).normal(size=(2, 3, 3, 3)))
    assert "convolution" not in jax.jit(lambda: rewritten(function, x, w)).lower().as_text()
    for mine, theirs in zip(rewritten(function, x, w), function(x, w), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-5)


def test_the_mask_follows_joined_batches_and_windows_cut_into_pieces():
    def masks(x):
        pieces = padding_mask(len(x.reshape(9, -1)))
        both = jnp.concatenate([x, x])
        return x.sum(), (pieces, padding_mask(len(both)), padding_mask(12), padding_mask(4))

    (_, found), _ = rewritten_gradient(masks, jnp.ones((3, 6)), jnp.float32([1, 1, 0]))
    texts = ["".join(str(int(value)) for value in mask) for mask in found]
    assert texts == ["111111000", "110110", "111100111100", "1111"]
