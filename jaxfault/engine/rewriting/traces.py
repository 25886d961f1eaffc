"""A function as the list of its steps, and running those again in another way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend import core

CUSTOM_DERIVATIVES = ("custom_jvp_call", "custom_vjp_call")

Take = Callable[[core.JaxprEqn, list[Any]], Any]
"""From a step and its operands to its result, or to a list of them if it may have several."""


@dataclass(frozen=True)
class Traced:
    jaxpr: core.ClosedJaxpr
    results: Any
    """The structure of what it returns."""

    @classmethod
    def of(cls, function: Callable[..., Any], arguments: Sequence[Any]) -> "Traced":
        jaxpr, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        return cls(jaxpr, jax.tree.structure(shapes))

    def run(self, take: Take, *arguments: Any) -> Any:
        leaves = evaluate(take, self.jaxpr, *jax.tree.leaves(arguments))
        return jax.tree.unflatten(self.results, leaves)


def evaluate(take: Take, closed: core.ClosedJaxpr, *arguments: Any) -> list[Any]:
    jaxpr = closed.jaxpr
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *arguments], strict=True))

    def read(atom: Any) -> Any:
        return atom.val if isinstance(atom, core.Literal) else values[atom]

    for step in jaxpr.eqns:
        with step.ctx.manager:
            results = take(step, list(map(read, step.invars)))
        several = step.primitive.multiple_results
        values.update(zip(step.outvars, results if several else [results], strict=True))
    return list(map(read, jaxpr.outvars))


def as_traced(step: core.JaxprEqn, operands: Sequence[Any], **changed: Any) -> Any:
    """The step itself, on these operands."""
    primitive = step.primitive
    return primitive.bind(*operands, **primitive.get_bind_params(step.params | changed))
