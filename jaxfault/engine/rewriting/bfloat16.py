"""A training step with its activations stored in bfloat16, whatever types its code names.

A product takes and gives bfloat16. So do the steps that move such values about or combine them one
by one, which work in float32 and round what they store. Any other step, such as a sum over the
batch or an exponential, gives float32, and so does the whole.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend import core

from jaxfault.engine.rewriting.traces import CUSTOM_DERIVATIVES, Traced, as_traced, evaluate

PRODUCTS = jax.lax.DotAlgorithmPreset.BF16_BF16_F32
"""A product that asks for any other precision keeps it."""

_MOVES = {"concatenate", "pad", "reshape", "rev", "slice", "split", "squeeze", "transpose"}
_MOVES |= {"broadcast_in_dim", "stack", "unstack"}
_ONE_BY_ONE = {"add", "add_any", "max", "min", "mul", "neg", "select_n", "sub"}


def in_bfloat16(function: Callable[[], Any]) -> Any:
    traced = Traced.of(function, ())
    leaves, structure = jax.tree.flatten(traced.run(_take))
    return jax.tree.unflatten(structure, map(_as, leaves, traced.jaxpr.out_avals))


def _take(step: core.JaxprEqn, operands: list[Any]) -> Any:
    name, params = step.primitive.name, step.params
    if name == "jit" or name in CUSTOM_DERIVATIVES:
        return evaluate(_take, params["jaxpr" if name == "jit" else "call_jaxpr"], *operands)
    if name == "optimization_barrier":
        return as_traced(step, operands)
    wide = [_as(operand, atom.aval) for operand, atom in zip(operands, step.invars, strict=True)]
    narrow = any(each is not operand for each, operand in zip(wide, operands, strict=True))
    if name == "dot_general" and params["precision"] == PRODUCTS:
        if all(each.dtype == jnp.float32 for each in wide):
            options = {"precision": None, "preferred_element_type": jnp.dtype(jnp.bfloat16)}
            return as_traced(step, list(map(_narrowed, operands)), **options)
    elif narrow and name in _MOVES:
        return as_traced(step, list(map(_narrowed, operands)))
    elif narrow and name in _ONE_BY_ONE:
        return _narrowed(as_traced(step, wide))
    return as_traced(step, wide)


def _narrowed(array: Any) -> Any:
    return jnp.asarray(array, jnp.bfloat16)


def _as(array: Any, traced: Any) -> Any:
    """In the type that the trace has for it."""
    narrowed = getattr(array, "dtype", None) == jnp.bfloat16 != traced.dtype
    return array.astype(traced.dtype) if narrowed else array
