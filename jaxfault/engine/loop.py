"""The training loop as pure functions of one fit. Seeds and training sets are a map outside."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from jaxfault.engine.batches import Examples, epoch_batches
from jaxfault.engine.learner import Batch, Learner, Schedule
from jaxfault.engine.rewriting.interpreter import rewritten_gradient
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
        return self._each_fit(self._start, (), (seeds, settings, given))  # type: ignore[no-any-return]

    def epoch(
        self,
        state: State,
        fixed: Weights,
        examples: Examples,
        active: Array,
        table: Array,
        number: Array,
    ) -> tuple[State, Array]:
        """The state after each active fit has seen each of its windows once, and the mean loss."""
        fits = (state, fixed, examples, active)
        return self._each_fit(self._epoch, (table, number), fits)  # type: ignore[no-any-return]

    def _each_fit(self, function: Callable[..., Any], shared: Any, fits: Any) -> Any:
        if self.mesh is None:
            return jax.lax.map(lambda fit: function(*shared, *fit), fits)
        split = PartitionSpec(*self.mesh.axis_names)
        return jax.shard_map(
            lambda shared, fits: jax.vmap(partial(function, *shared))(*fits),
            mesh=self.mesh,
            in_specs=(PartitionSpec(), split),
            out_specs=split,
            check_vma=False,
        )(shared, fits)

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

        def advance(step: Array, carry: tuple[State, Array]) -> Any:
            state, loss = self._step(learner, carry[0], fixed, batch_at(step))
            advanced = state, carry[1] + loss / steps
            if self.mesh is None:
                return advanced
            return jax.tree.map(partial(jnp.where, step < due), advanced, carry)

        # A GPU waits for the host in each round of a loop whose length it does not know. A CPU
        # does not, and there one compilation serves training sets of many sizes.
        longest = -(-len(examples.rows) // self.schedule.batch_size)
        bound = due if self.mesh is None else longest
        return jax.lax.fori_loop(0, bound, advance, (state, jnp.zeros(())))

    def gradient(
        self, learner: Learner, state: State, fixed: Weights, batch: Batch
    ) -> tuple[tuple[Array, Weights], Weights]:
        """The loss with the statistics that the network leaves, and the loss's gradient."""

        def loss_of(parameters: Weights) -> tuple[Array, Weights]:
            weights = fixed | state.statistics | parameters
            key = jax.random.fold_in(batch.key, _DROPOUT_STREAM)
            model = self.blueprint.for_training(weights, key, self.schedule.frozen)
            loss = learner.step_loss(model, batch)
            updated = weights_of(model)
            return loss, {name: updated[name] for name in state.statistics}

        return rewritten_gradient(loss_of, state.parameters, batch.mask)  # type: ignore[no-any-return]

    def _step(
        self, learner: Learner, state: State, fixed: Weights, batch: Batch
    ) -> tuple[State, Array]:
        gradient_of = partial(self.gradient, learner, state, fixed)
        whole, size = len(batch.mask), self.schedule.slice_size
        if self.mesh is not None or size is None or size >= whole or whole % size:
            (loss, statistics), gradient = gradient_of(batch)
        else:

            def add_slice(number: Array, total: Any) -> Any:
                (loss, _), gradient = gradient_of(batch.slice(number * size, size))
                return jax.tree.map(jnp.add, total, (loss, gradient))

            nothing = jnp.zeros(()), jax.tree.map(jnp.zeros_like, state.parameters)
            loss, gradient = jax.lax.fori_loop(0, whole // size, add_slice, nothing)
            statistics = state.statistics
        updates, moments = learner.optimizer().update(gradient, state.optimizer, state.parameters)
        return State(optax.apply_updates(state.parameters, updates), statistics, moments), loss
