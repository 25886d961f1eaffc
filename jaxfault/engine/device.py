"""Where and how precisely JAX computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, Self

import jax
from jax.sharding import Mesh

from jaxfault.common.choices import Device, Precision
from jaxfault.common.errors import InputError
from jaxfault.common.settings import Settings
from jaxfault.engine.driver import say_why_not_a_gpu, start_jax
from jaxfault.engine.program_cache import keep_compiled_programs

_MATMUL_PRECISION = {"float32": "highest", "tf32": "high", "bfloat16": "BF16_BF16_F32"}


class Compute(Settings):
    """The choices that every process of a run must make alike."""

    device: Device = "auto"
    precision: Precision = "float32"
    """Of the products in training. Inference, distances and thresholds are always float32."""
    deterministic: bool = False
    """Repeat bit for bit on a GPU too, at some cost in speed."""
    stacked: bool | None = None
    """Step fits in lockstep under `vmap`, in this process. By default GPUs do and CPUs do not."""

    @property
    def matmul_precision(self) -> str:
        return _MATMUL_PRECISION[self.precision]

    def devices(self) -> list[Any]:
        """The devices to use. A GPU that was asked for and is absent is an error."""
        if (trouble := start_jax()) and self.device == "gpu":
            raise InputError(f"A GPU was asked for, but none can be used. {trouble}")
        if self.device == "auto":
            say_why_not_a_gpu()
        try:
            return list(jax.local_devices(backend=None if self.device == "auto" else self.device))
        except RuntimeError:
            raise InputError(
                "A GPU was asked for, but JAX finds none. Check that `nvidia-smi` shows one and "
                'that jaxfault is installed with its "cuda" extra, or leave out --device gpu.'
            ) from None

    def resolved(self) -> Self:
        """With "auto" replaced by what this machine has."""
        return self.on("cpu" if self.devices()[0].platform == "cpu" else "gpu")

    def on(self, device: Literal["cpu", "gpu"]) -> Self:
        if device == "cpu" and self.precision != "float32":
            raise InputError(
                f"A CPU trains in float32 alone. Leave out --precision {self.precision}."
            )
        return self.model_copy(update={"device": device})

    def mesh(self) -> Mesh | None:
        """The devices that share a stack of fits; None where fits run one by one."""
        devices = self.devices()
        stacked = devices[0].platform != "cpu" if self.stacked is None else self.stacked
        return Mesh(devices, ("fits",)) if stacked else None

    @contextmanager
    def activated(self) -> Iterator[None]:
        """Compute this way inside the block, and keep compiled programs between runs."""
        keep_compiled_programs()
        token = _current.set(self)
        try:
            with jax.default_device(self.devices()[0]):
                yield
        finally:
            _current.reset(token)


_current: ContextVar[Compute] = ContextVar("compute")


def current_compute() -> Compute:
    return _current.get(Compute())
