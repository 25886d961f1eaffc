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
from jaxfault.engine.weights import Blueprint, Weights, weights_of


class State(NamedTuple):
    """What training changes."""

    parameters: Weights
    statistics: Weights
    optimizer: optax.OptState


@dataclass(frozen=True)
class Loop:
    """All that is known of training when it is compiled. Arrays have the fits on axis 0."""

    learner: Learner
    blueprint: Blueprint
    schedule: Schedule
    mesh: Mesh | None
    """The devices that share the fits and step them in lockstep. None takes one fit at a time."""

    def start(self, seeds: Array, given: Weights) -> tuple[State, Weights]:
        """The first state and the fixed weights: those `given`, and the rest drawn by seed."""
        return self._each_fit(self._start, (), (seeds, given))  # type: ignore[no-any-return]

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

    def _start(self, seed: Array, given: Weights) -> tuple[State, Weights]:
        weights = self.blueprint.initial_weights(jax.random.key(seed)) | given

        def take(kind: type[nnx.Variable[Any]]) -> Weights:
            names = self.blueprint.names(kind)
            return {n: weights.pop(n) for n in names if not n.startswith(self.schedule.frozen)}

        parameters, statistics = take(nnx.Param), take(nnx.BatchStat)
        return State(parameters, statistics, self.learner.optimizer().init(parameters)), weights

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
        due = jnp.where(active, steps, 0)

        def advance(step: Array, carry: tuple[State, Array]) -> Any:
            state, loss = self._step(carry[0], fixed, batch_at(step))
            advanced = state, carry[1] + loss / steps
            if self.mesh is None:
                return advanced
            return jax.tree.map(partial(jnp.where, step < due), advanced, carry)

        # A GPU waits for the host in each round of a loop whose length it does not know. A CPU
        # does not, and there one compilation serves training sets of many sizes.
        longest = -(-len(examples.rows) // self.schedule.batch_size)
        bound = due if self.mesh is None else longest
        return jax.lax.fori_loop(0, bound, advance, (state, jnp.zeros(())))

    def _step(self, state: State, fixed: Weights, batch: Batch) -> tuple[State, Array]:
        @partial(jax.value_and_grad, has_aux=True)
        def gradient_of(parameters: Weights, batch: Batch) -> tuple[Array, Weights]:
            model = self.blueprint.assemble(fixed | state.statistics | parameters)
            loss = self.learner.loss(model, batch)
            updated = weights_of(model)
            return loss, {name: updated[name] for name in state.statistics}

        whole, size = len(batch.mask), self.schedule.slice_size
        if self.mesh is not None or size is None or size >= whole or whole % size:
            (loss, statistics), gradient = gradient_of(state.parameters, batch)
        else:

            def add_slice(number: Array, total: Any) -> Any:
                (loss, _), gradient = gradient_of(
                    state.parameters, batch.slice(number * size, size)
                )
                return jax.tree.map(jnp.add, total, (loss, gradient))

            nothing = jnp.zeros(()), jax.tree.map(jnp.zeros_like, state.parameters)
            loss, gradient = jax.lax.fori_loop(0, whole // size, add_slice, nothing)
            statistics = state.statistics
        optimizer = self.learner.optimizer()
        updates, moments = optimizer.update(gradient, state.optimizer, state.parameters)
        return State(optax.apply_updates(state.parameters, updates), statistics, moments), loss
