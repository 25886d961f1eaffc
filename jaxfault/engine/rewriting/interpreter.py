"""Tracing a function, and running it again with convolutions and pooling replaced.

In a compiled loop XLA runs a convolution dozens of times slower than a matrix product, and under
`vmap` it makes a grouped convolution of it, slower still.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
from jax import Array
from jax.extend import core

from jaxfault.engine.rewriting.convolution import convolve
from jaxfault.engine.rewriting.padding import MARKER, Masks
from jaxfault.engine.rewriting.pooling import max_pool, max_pool_cotangent, sum_pool
from jaxfault.engine.rewriting.traces import CUSTOM_DERIVATIVES, Traced, as_traced, evaluate

_RULES: dict[str, Callable[..., Array | None]] = {
    "conv_general_dilated": convolve,
    "reduce_window_max": max_pool,
    "reduce_window_sum": sum_pool,
    "select_and_scatter_add": max_pool_cotangent,
}
"""By primitive. A rule takes its operands and parameters, and gives None to leave it as it is."""


def rewritten(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)`, with its slow steps replaced."""
    return Traced.of(function, arguments).run(_Interpreter(Masks(None), False), *arguments)


def rewritten_gradient(loss: Callable[[Any], Any], parameters: Any, mask: Array) -> Any:
    """`jax.value_and_grad(loss, has_aux=True)(parameters)`, on a batch with this padding mask.

    Steps are replaced before the gradient is taken, so that it is made of fast steps too.
    """
    traced, masks = Traced.of(loss, (parameters,)), Masks(mask)
    gradient = jax.value_and_grad(partial(traced.run, _Interpreter(masks, True)), has_aux=True)
    if not _hides_work(traced.jaxpr.jaxpr):
        return gradient(parameters)
    # A custom derivative is code that runs only as the gradient is taken: a second pass finds it.
    return Traced.of(gradient, (parameters,)).run(_Interpreter(masks, False), parameters)


@dataclass(frozen=True)
class _Interpreter:
    masks: Masks
    keeps_derivatives: bool
    """Whether custom derivatives are still to be used, so that their functions must stay whole."""

    def run(self, closed: core.ClosedJaxpr, *arguments: Any) -> list[Any]:
        return evaluate(self, closed, *arguments)

    def __call__(self, step: core.JaxprEqn, operands: list[Any]) -> Any:
        self.masks.notice(step)
        results = self._replaced(step, operands) if _has_work(step) else None
        return as_traced(step, operands) if results is None else results

    def _replaced(self, step: core.JaxprEqn, operands: list[Any]) -> Any:
        name, params = step.primitive.name, step.params
        if name in _RULES:
            return _RULES[name](*map(jax.numpy.asarray, operands), **params)
        if _is_marker(step):
            return [self.masks.of(result.aval) for result in step.outvars]
        if name == "jit":
            return self.run(params["jaxpr"], *operands)
        if name in CUSTOM_DERIVATIVES and not self.keeps_derivatives:
            return self.run(params["call_jaxpr"], *operands)
        if name == "remat2":
            body = partial(self.run, core.ClosedJaxpr(params["jaxpr"], ()))
            options = {key: params[key] for key in ("policy", "prevent_cse")}
            return jax.checkpoint(body, **options)(*operands)
        if name == "cond":
            branches = [partial(self.run, branch) for branch in params["branches"]]
            return jax.lax.switch(operands[0], branches, *operands[1:])
        if name == "scan":
            return self._scan(step, operands)
        return self._while(operands, **params) if name == "while" else None

    def _scan(self, step: core.JaxprEqn, operands: list[Any]) -> list[Any]:
        def unstacked(outer: Sequence[Any], inner: Sequence[Any]) -> int:
            return sum(atom.aval.ndim == own.ndim for atom, own in zip(outer, inner, strict=True))

        # From the shapes, since JAX's versions state these counts in different ways.
        jaxpr = step.params["jaxpr"]
        num_carry = unstacked(step.outvars, jaxpr.out_avals)
        num_consts = unstacked(step.invars, jaxpr.in_avals) - num_carry
        constants, first, rows = _split(operands, num_consts, num_carry)

        def body(carry: list[Any], row: list[Any]) -> list[list[Any]]:
            return _split(self.run(jaxpr, *constants, *carry, *row), num_carry)

        kept = {key: step.params[key] for key in ("length", "reverse", "unroll")}
        last, stacked = jax.lax.scan(body, first, rows, **kept)  # type: ignore[arg-type,var-annotated]
        return [*last, *stacked]

    def _while(self, operands: list[Any], cond_jaxpr: Any, body_jaxpr: Any, **counts: int) -> Any:
        for_test, for_body, first = _split(operands, counts["cond_nconsts"], counts["body_nconsts"])
        return jax.lax.while_loop(
            lambda carry: self.run(cond_jaxpr, *for_test, *carry)[0],
            lambda carry: self.run(body_jaxpr, *for_body, *carry),
            first,
        )


def _split(values: list[Any], *counts: int) -> list[list[Any]]:
    """So many of the values, so many more, and so on; and then the rest."""
    return [values[: counts[0]], *_split(values[counts[0] :], *counts[1:])] if counts else [values]


def _is_marker(step: core.JaxprEqn) -> bool:
    return step.primitive.name == "jit" and step.params["name"] == MARKER


def _has_work(step: core.JaxprEqn) -> bool:
    inner = (each for jaxpr in core.jaxprs_in_params(step.params) for each in jaxpr.eqns)
    return step.primitive.name in _RULES or _is_marker(step) or any(map(_has_work, inner))


def _hides_work(jaxpr: core.Jaxpr) -> bool:
    """Whether there is something to replace inside a function with a custom derivative."""
    custom = (step for step in jaxpr.eqns if step.primitive.name in CUSTOM_DERIVATIVES)
    return any(map(_has_work, custom)) or any(map(_hides_work, core.subjaxprs(jaxpr)))
