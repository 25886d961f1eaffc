"""Starting JAX, and saying in one message why it cannot use an NVIDIA GPU.

Left alone, JAX's CUDA plugin logs a traceback when the driver is missing or old, and then either
goes on with the CPU or refuses to start at all.
"""

import ctypes
import logging
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import jax


class _Cuda(NamedTuple):
    """What a version of CUDA needs on Linux, by JAX's installation guide."""

    version: int
    extra: str
    driver: int
    capability: tuple[int, int]


_CUDAS = (_Cuda(13, "cuda", 580, (7, 5)), _Cuda(12, "cuda12", 525, (5, 2)))
_NO_DEVICE = 100
_CAPABILITY_ATTRIBUTES = (75, 76)
_INSTALL = 'Install jaxfault with its "cuda" extra, or with "cuda12" for a driver older than 580.'


@cache
def start_jax() -> str | None:
    """Start JAX's backends. If a GPU seems to be meant and cannot be used, say why."""
    cuda = next((each for each in _CUDAS if find_spec(f"jax_cuda{each.version}_plugin")), None)
    trouble, on_purpose = None, jax.config.values["jax_platforms"] == "cpu"
    if cuda and not on_purpose and (trouble := _check_driver(cuda)):
        jax.config.update("jax_platforms", "cpu")
    complaint = _start_quietly()
    if trouble or not complaint or on_purpose or jax.default_backend() != "cpu":
        return trouble
    if not cuda:
        return f"There seems to be an NVIDIA GPU, but JAX has no CUDA plugin. {_INSTALL}"
    return (
        f"JAX could not start CUDA {cuda.version} ({' '.join(complaint.split())}). "
        f'Install jaxfault\'s "{cuda.extra}" extra again, and keep other copies of CUDA off '
        "LD_LIBRARY_PATH."
    )


@cache
def say_why_not_a_gpu() -> None:
    if trouble := start_jax():
        logging.getLogger("jaxfault").warning("Using the CPU. %s", trouble)


def _start_quietly() -> str | None:
    """JAX's first complaint about CUDA, which is kept from the user."""
    complaints: list[str] = []

    def is_shown(record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if record.levelno < logging.WARNING or "cuda" not in text.lower():
            return True
        complaints.append(str(record.exc_info[1]) if record.exc_info else text)
        return False

    log = logging.getLogger("jax._src.xla_bridge")
    log.addFilter(is_shown)
    try:
        jax.local_devices()
    except RuntimeError as error:
        if "backend 'cuda'" not in str(error):
            raise
        complaints.append(str(error).partition(" (you may need")[0])
        jax.config.update("jax_platforms", "cpu")
    finally:
        log.removeFilter(is_shown)
    return next(iter(complaints), None)


def _check_driver(cuda: _Cuda) -> str | None:
    """Ask the driver's own library, which also knows of NVIDIA's compatibility packages."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return (
            f"No NVIDIA driver was found, and CUDA {cuda.version} needs version {cuda.driver} or "
            "later. Install one, or start your container with access to the GPUs."
        )
    number = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.pointer(number))
    major, minor = divmod(number.value // 10, 100)
    if major < cuda.version:
        return (
            f"The NVIDIA driver is too old: it runs CUDA {major}.{minor}, and JAX is installed for "
            f"CUDA {cuda.version}. Update it to version {cuda.driver} or later."
            + _other_extra([each for each in _CUDAS if each.version <= major])
        )
    if (status := driver.cuInit(0)) == _NO_DEVICE:
        return "The NVIDIA driver finds no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
    if status:
        return (
            f"The NVIDIA driver did not start (CUDA error {status}). Check that `nvidia-smi` "
            "works: after an update of the driver, the machine must be restarted."
        )
    capability: tuple[int, ...] = ()
    for attribute in _CAPABILITY_ATTRIBUTES:
        driver.cuDeviceGetAttribute(ctypes.pointer(number), attribute, 0)
        capability += (number.value,)
    if capability < cuda.capability:
        return (
            f"The GPU is too old for CUDA {cuda.version}: its compute capability is "
            "{}.{}, and {}.{} is needed.".format(*capability, *cuda.capability)
            + _other_extra([each for each in _CUDAS if each.capability <= capability])
        )
    return None


def _other_extra(suited: list[_Cuda]) -> str:
    if not suited:
        return ""
    return f' The "{suited[0].extra}" extra of jaxfault works with it, in a fresh environment.'
