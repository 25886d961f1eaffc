"""The training loop as pure functions of one fit. Seeds and training sets are a map outside."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax import Array
from jax.sharding import Mesh

from jaxfault.engine.batches import Examples, epoch_batches
from jaxfault.engine.learner import TOTAL, Batch, Learner, Losses, Schedule, named_terms
from jaxfault.engine.rewriting.bfloat16 import PRODUCTS, in_bfloat16
from jaxfault.engine.rewriting.interpreter import rewritten, rewritten_gradient
from jaxfault.engine.stacks import each_fit
from jaxfault.engine.weights import Blueprint, Weights, is_under, weights_of

_DROPOUT_STREAM = 2**32 - 1  # apart from any that a loss would fold into the batch's key


class State(NamedTuple):
    """What training changes."""

    parameters: Weights
    statistics: Weights
    """All that a network may change by itself, such as batch statistics."""
    optimizer: optax.OptState


@dataclass(frozen=True)
class Loop:
    """All that is known of training when it is compiled. Arrays have the fits on axis 0."""

    learner: Learner
    blueprint: Blueprint
    schedule: Schedule
    mesh: Mesh | None
    """The devices that share the fits and step them in lockstep. None takes one fit at a time."""

    def start(self, seeds: Array, settings: Weights, given: Weights) -> tuple[State, Weights]:
        """The first state and the fixed weights: those `given`, and the rest drawn by seed."""
        return each_fit(self.mesh, self._start, (), (seeds, settings, given))  # type: ignore[no-any-return]

    def epoch(
        self,
        state: State,
        fixed: Weights,
        examples: Examples,
        active: Array,
        table: Array,
        number: Array,
    ) -> tuple[State, Losses]:
        """The state after each active fit has seen each of its windows once; its mean losses."""
        fits = (state, fixed, examples, active)
        return each_fit(self.mesh, self._epoch, (table, number), fits)  # type: ignore[no-any-return]

    def validate(
        self, best: Any, state: State, fixed: Weights, examples: Examples, table: Array
    ) -> Any:
        """`best`, a state with its loss on `examples`, or this one if better; and its loss."""
        return each_fit(self.mesh, self._validate, (table,), (best, state, fixed, examples))

    def _start(self, seed: Array, settings: Weights, given: Weights) -> tuple[State, Weights]:
        weights = self.blueprint.initial_weights(jax.random.key(seed)) | given

        def take(names: list[str]) -> Weights:
            return {n: weights.pop(n) for n in names if not is_under(n, self.schedule.frozen)}

        parameters = take(self.blueprint.names(nnx.Param))
        statistics = take([name for name in self.blueprint.names() if name in weights])
        optimizer = self.learner.changed(**settings).optimizer()
        return State(parameters, statistics, optimizer.init(parameters)), weights

    def _epoch(
        self,
        table: Array,
        number: Array,
        state: State,
        fixed: Weights,
        examples: Examples,
        active: Array,
    ) -> Any:
        steps, batch_at = epoch_batches(examples, table, number, self.schedule)
        learner = self.learner.changed(**examples.settings)
        due = jnp.where(active, steps, 0)

        @jax.jit  # so that finding the loss's terms does not trace it a second time
        def step_from(state: State, step: Array) -> tuple[State, Losses]:
            return self._step(learner, state, fixed, batch_at(step))

        def advance(step: Array, carry: tuple[State, Losses]) -> Any:
            state, losses = step_from(carry[0], step)
            advanced = state, {name: carry[1][name] + loss / steps for name, loss in losses.items()}
            if self.mesh is None:
                return advanced
            return jax.tree.map(partial(jnp.where, step < due), advanced, carry)

        nothing = _zeros_like(step_from, state, due)[1]
        return jax.lax.fori_loop(*self._steps(examples, due), advance, (state, nothing))

    def _steps(self, examples: Examples, due: Array) -> tuple[Any, Any]:
        # A GPU waits for the host in each round of a loop whose length it does not know. A CPU
        # does not, and there one compilation serves training sets of many sizes.
        longest = np.int32(-(-len(examples.rows) // self.schedule.batch_size))
        return np.int32(0), due if self.mesh is None else longest

    def _validate(
        self, table: Array, best: Any, state: State, fixed: Weights, examples: Examples
    ) -> Any:
        steps, batch_at = epoch_batches(examples, table, jnp.int32(0), self.schedule)
        learner = self.learner.changed(**examples.settings)

        def add_batch(step: Array, total: Array) -> Array:
            batch, weights = batch_at(step), fixed | state.statistics | state.parameters
            loss = rewritten(
                lambda: learner.validation_loss(self.blueprint.for_inference(weights), batch)
            )
            share = batch.mask.sum() / examples.size
            return total + jnp.where(step < steps, named_terms(loss)[TOTAL] * share, 0)

        loss = jax.lax.fori_loop(*self._steps(examples, steps), add_batch, jnp.zeros(()))
        return jax.tree.map(partial(jnp.where, loss < best[1]), (state, loss), best), loss

    def gradient(
        self, learner: Learner, state: State, fixed: Weights, batch: Batch
    ) -> tuple[tuple[Losses, Weights], Weights]:
        """The losses with the statistics that the network leaves, and their total's gradient."""

        def loss_of(parameters: Weights) -> tuple[Array, tuple[Losses, Weights]]:
            weights = fixed | state.statistics | parameters
            key = jax.random.fold_in(batch.key, _DROPOUT_STREAM)
            model = self.blueprint.for_training(weights, key, self.schedule.frozen)
            losses = named_terms(learner.step_loss(model, batch))
            updated = weights_of(model)
            return losses[TOTAL], (losses, {name: updated[name] for name in state.statistics})

        step = partial(rewritten_gradient, loss_of, state.parameters, batch.mask)
        narrow = jax.config.values["jax_default_matmul_precision"] == PRODUCTS.name
        (_, left), gradient = in_bfloat16(step) if narrow else step()
        return left, gradient

    def _step(
        self, learner: Learner, state: State, fixed: Weights, batch: Batch
    ) -> tuple[State, Losses]:
        gradient_of = partial(self.gradient, learner, state, fixed)
        whole, size = len(batch.mask), self.schedule.slice_size
        if self.mesh is not None or size is None or size >= whole or whole % size:
            (losses, statistics), gradient = gradient_of(batch)
        else:

            @jax.jit
            def of_slice(number: Array) -> Any:
                (losses, _), gradient = gradient_of(batch.slice(number * size, size))
                return losses, gradient

            losses, gradient = jax.lax.fori_loop(
                np.int32(0),
                np.int32(whole // size),
                lambda number, total: jax.tree.map(jnp.add, total, of_slice(number)),
                _zeros_like(of_slice, np.int32(0)),
            )
            statistics = state.statistics
        updates, moments = learner.optimizer().update(gradient, state.optimizer, state.parameters)
        if drops := self.schedule.rate_drops:
            factor = 0.1 ** (batch.progress >= jnp.array(drops)).sum()
            updates = jax.tree.map(lambda update: factor * update, updates)
        return State(optax.apply_updates(state.parameters, updates), statistics, moments), losses


def _zeros_like(function: Callable[..., Any], *arguments: Any) -> Any:
    return jax.tree.map(jnp.zeros_like, jax.eval_shape(function, *arguments))
