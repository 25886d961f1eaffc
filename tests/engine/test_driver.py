"""NVIDIA's driver and JAX's CUDA plugin, as stand-ins that fail in the ways that they do."""

import os
import subprocess
import sys
from types import SimpleNamespace

import jax
import pytest

from jaxfault.common.errors import InputError
from jaxfault.engine import driver
from jaxfault.engine.device import Compute


def library(version=13000, status=0, capability=(9, 0)):
    def attribute(number, which, device):
        number[0] = capability[which - 75]

    return SimpleNamespace(
        cuDriverGetVersion=lambda number: number.__setitem__(0, version),
        cuInit=lambda flags: status,
        cuDeviceGetAttribute=attribute,
    )


@pytest.fixture
def install(monkeypatch):
    def forget():
        driver.start_jax.cache_clear()
        driver.say_why_not_a_gpu.cache_clear()

    def install(cuda, libcuda):
        def load(name):
            if libcuda is None:
                raise OSError(f"{name}: cannot open shared object file")
            return libcuda

        monkeypatch.setattr(driver, "find_spec", lambda name: name == f"jax_cuda{cuda}_plugin")
        monkeypatch.setattr(driver.ctypes, "CDLL", load)
        forget()

    platforms = jax.config.values["jax_platforms"]
    jax.config.update("jax_platforms", None)
    yield install
    jax.config.update("jax_platforms", platforms)
    forget()


@pytest.mark.parametrize(
    ("cuda", "libcuda", "message"),
    [
        (13, None, "No NVIDIA driver was found, and CUDA 13 needs version 580"),
        (13, library(12040), 'it runs CUDA 12.4.*version 580 or later. The "cuda12" extra'),
        (13, library(11080), r"it runs CUDA 11.8.*version 580 or later\.$"),
        (12, library(11080), r"version 525 or later\.$"),
        (13, library(status=100), "finds no GPU"),
        (13, library(status=803), "CUDA error 803"),
        (13, library(capability=(7, 0)), 'is 7.0, and 7.5 is needed. The "cuda12" extra'),
    ],
)
def test_what_is_wrong_with_the_driver_is_an_error_for_gpu_and_said_once_for_auto(
    install, caplog, cuda, libcuda, message
):
    install(cuda, libcuda)
    Compute(device="cpu").devices()
    with pytest.raises(InputError, match=message):
        Compute(device="gpu").devices()
    assert not caplog.messages
    for _ in range(2):
        Compute().devices()
    assert caplog.messages == [f"Using the CPU. {driver.start_jax()}"]


@pytest.mark.parametrize(
    ("cuda", "libcuda"), [(13, library()), (12, library(13020, capability=(7, 0))), (None, None)]
)
def test_a_sound_driver_or_no_plugin_gets_no_message(install, cuda, libcuda):
    install(cuda, libcuda)
    assert driver.start_jax() is None


PLUGINS = {
    "logged": "raise RuntimeError('Unable to load cuDNN. Is it installed?')",
    "raised": "xla_bridge.register_backend_factory('cuda', fail, priority=500, fail_quietly=False)",
}


@pytest.mark.parametrize("failure", PLUGINS)
def test_jax_shows_no_traceback_when_its_plugin_fails(tmp_path, failure):
    (tmp_path / "jax_plugins").mkdir()
    (tmp_path / "jax_cuda13_plugin.py").touch()
    (tmp_path / "jax_plugins" / "xla_cuda13.py").write_text(
        "from jax._src import hardware_utils, xla_bridge\n"
        "hardware_utils.has_visible_nvidia_gpu = lambda: True\n"
        "def fail(): raise RuntimeError('Unable to load cuDNN')\n"
        f"def initialize(): {PLUGINS[failure]}\n"
    )
    program = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import jaxfault.engine.device\n"
        "jaxfault.engine.driver._check_driver = lambda cuda: None\n"
        "print(jaxfault.Compute().resolved().device)"
    )
    environment = {name: value for name, value in os.environ.items() if name != "JAX_PLATFORMS"}
    answer = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    assert answer.stdout == "cpu\n"
    [message] = answer.stderr.splitlines()
    assert message.startswith("Using the CPU. JAX could not start CUDA 13")
    assert "Unable to load cuDNN" in message
