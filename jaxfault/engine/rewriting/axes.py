"""How a window of taps moves along one axis of a signal, in a convolution or in pooling."""

from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jaxfault.engine.platform import for_cpu

_Arrays = TypeVar("_Arrays")


class Axis(NamedTuple):
    length: int
    taps: int
    stride: int
    padding: tuple[int, int]
    upsampling: int
    """The signal's samples lie this far apart, with zeros between: a transposed convolution."""
    dilation: int
    """The taps lie this far apart."""

    @property
    def outputs(self) -> int:
        padded = (self.length - 1) * self.upsampling + 1 + sum(self.padding)
        return (padded - (self.taps - 1) * self.dilation - 1) // self.stride + 1

    def spread(self, signal: Array, place: int, fill: float, length: int) -> Array:
        """The upsampled and padded signal, cut or lengthened at its end to `length`."""
        before = self.padding[0]
        after = length - before - (self.length - 1) * self.upsampling - 1
        return padded(signal, place, (before, after, self.upsampling - 1), fill)

    def under_each_tap(self, signal: Array, place: int, fill: float) -> list[Array]:
        """For each tap, the samples that it meets as the window moves along axis `place`."""
        starts = [divmod(tap * self.dilation, self.stride) for tap in range(self.taps)]
        blocks = self.outputs + starts[-1][0]
        signal = self.spread(signal, place, fill, blocks * self.stride)
        # With a stride's samples side by side, no slice is strided.
        folded = signal.reshape(
            *signal.shape[:place], blocks, self.stride, *signal.shape[place + 1 :]
        )
        phases = jnp.unstack(folded, axis=place + 1)
        return [
            jax.lax.slice_in_dim(phases[phase], block, block + self.outputs, axis=place)
            for block, phase in starts
        ]


def padded(signal: Array, place: int, widths: tuple[int, int, int], fill: float = 0) -> Array:
    """With `fill` before, after and between the samples of one axis. Negative widths cut."""
    if not any(widths):
        return signal
    everywhere = [widths if axis == place else (0, 0, 0) for axis in range(signal.ndim)]
    return barrier(jax.lax.pad(signal, jnp.array(fill, signal.dtype), everywhere))


def barrier(arrays: _Arrays) -> _Arrays:
    """The same values, which a CPU computes here and once; their gradients too.

    Otherwise XLA works a cheap step out again inside each of its users, or merges steps of
    different shapes, and the loops that result do not vectorise. On a GPU that merging pays.
    """
    kept: _Arrays = jax.lax.optimization_barrier(arrays) if for_cpu.value else arrays
    return kept
