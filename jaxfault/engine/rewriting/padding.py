"""Telling a layer which rows of its batch are padding, without the network handing that down."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import JaxprEqn


@partial(jax.jit, static_argnums=0)
def padding_mask(rows: int) -> Array:
    """(rows,): in a training step, 0 for the rows that are padding; anywhere else, all ones."""
    return jnp.ones(rows)


MARKER = "padding_mask"
"""The name of that call in a trace, where the interpreter puts the batch's own mask."""


class Masks:
    """A batch's mask, for arrays that have its windows' rows once or several times."""

    def __init__(self, mask: Array | None) -> None:
        self._mask = mask
        self._copies = {1}
        """How many batches have been seen joined end to end, as source and target are."""

    def notice(self, step: JaxprEqn) -> None:
        if self._mask is None or step.primitive.name != "concatenate" or step.params["dimension"]:
            return
        shapes: list[Any] = [each.aval for each in (*step.invars, *step.outvars)]
        *parts, whole = (shape.shape[0] / len(self._mask) for shape in shapes)
        if self._copies.issuperset(parts):
            self._copies.add(int(whole))

    def of(self, wanted: Any) -> Array:
        """Rows beyond those of joined batches are pieces of a window, which lie side by side."""
        (rows,) = wanted.shape
        if self._mask is None or rows % len(self._mask):
            return jnp.ones(rows)
        multiple = rows // len(self._mask)
        copies = max(count for count in self._copies if multiple % count == 0)
        return jnp.repeat(jnp.tile(self._mask, copies), multiple // copies)
