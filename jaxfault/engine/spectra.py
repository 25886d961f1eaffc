"""The FFT of many windows on a GPU."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.engine.compiling import Compiled
from jaxfault.windows.views import magnitudes

_BLOCK_SAMPLES = 2**21


def spectra_on_device(windows: Floats) -> Floats:
    """What `Spectrum` makes of (windows, samples, ...), in blocks of one compiled size."""
    size = max(1, _BLOCK_SAMPLES // windows[0].size)
    blocks = np.split(windows, range(size, len(windows), size))
    blocks[-1] = np.resize(blocks[-1], (size, *windows.shape[1:]))
    program = Compiled(magnitudes, (jnp.fft.rfft,))
    spectra = jax.device_get([program(jax.device_put(block)) for block in blocks])
    return np.concatenate(spectra)[: len(windows)]
