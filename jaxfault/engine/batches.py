"""A training set cut into one epoch's batches, on the device."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxfault.engine.fits import Domains, TrainingSet
from jaxfault.engine.learner import Batch, Schedule


class Examples(NamedTuple):
    """One fit's rows of the shared table. The arrays are padded past their sizes."""

    seed: Array
    rows: Array
    labels: Array
    weights: Array
    size: Array
    target_rows: Array | None
    target_size: Array
    domains: Domains
    settings: dict[str, Array]
    """The fit's own values of the traced settings."""

    @classmethod
    def of(cls, training: TrainingSet, settings: dict[str, float], capacity: int) -> "Examples":
        def padded(values: Any, dtype: type = np.int32) -> Any:
            return np.resize(values, capacity).astype(dtype)

        def single(value: float, dtype: type = np.int32) -> Any:
            return np.array(value, dtype)

        weights, target = training.window_weights, training.target
        return cls(
            seed=single(training.seed, np.uint32),
            rows=padded(training.features.rows),
            labels=padded(training.labels),
            weights=padded(1 if weights is None else weights, np.float32),
            size=single(len(training.features)),
            target_rows=None if target is None else padded(target.rows),
            target_size=single(len(target or ())),
            domains=Domains(*map(padded, training.domains or (0, 0, 0))),
            settings={name: single(value, np.float32) for name, value in settings.items()},
        )


def epoch_batches(
    examples: Examples, table: Array, epoch: Array, schedule: Schedule
) -> tuple[Array, Callable[[Array], Batch]]:
    """The number of steps in an epoch, and the batch at each step.

    Batches differ by one window at most, so that none is tiny and no window is dropped.
    """
    # The seed's own stream draws the first weights; this one is kept apart from it.
    key = jax.random.fold_in(jax.random.key(~examples.seed), epoch)
    order_key, target_key, step_key = jax.random.split(key, 3)
    order = _shuffled(order_key, len(examples.rows), examples.size)
    target = examples.target_rows
    if target is not None:
        target = target[_shuffled(target_key, len(target), examples.target_size)]
    steps = -(-examples.size // schedule.batch_size)
    smaller, spare = jnp.divmod(examples.size, steps)

    def batch_at(step: Array) -> Batch:
        slots = jnp.arange(schedule.batch_size)
        places = step * smaller + jnp.minimum(step, spare) + slots
        mask = (slots < smaller + (step < spare)).astype(jnp.float32)
        chosen = order[places % examples.size]
        weights = mask * examples.weights[chosen]
        return Batch(
            inputs=table[examples.rows[chosen]],
            labels=examples.labels[chosen],
            mask=mask,
            weights=weights / weights.sum(),
            target=None if target is None else table[target[places % examples.target_size]],
            domains=Domains(*(numbers[chosen] for numbers in examples.domains)),
            progress=(epoch + step / steps) / schedule.epochs,
            key=jax.random.fold_in(step_key, step),
        )

    return steps, batch_at


def _shuffled(key: Array, capacity: int, count: Array) -> Array:
    """0 to count - 1 in an order that does not depend on `capacity`, and then the padding."""
    with jax.threefry_partitionable(True):  # draw i is then the same however many follow it
        draws = jax.random.bits(key, (capacity,))
    return jnp.argsort(jnp.where(jnp.arange(capacity) < count, draws, ~jnp.uint32(0)))
