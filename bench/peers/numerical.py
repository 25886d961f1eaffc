"""The FFT in SciPy and in JAX, and nearest neighbours in scikit-learn."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxfault.profiling.workloads import Case, K, latents


def scipy_fft(case: Case) -> Callable[[Any], Any]:
    from scipy.fft import rfft

    return lambda signal: np.abs(rfft(signal.reshape(-1, case.window))[:, 1:])


def jax_fft(case: Case) -> Callable[[Any], Any]:
    import jax

    magnitudes = jax.jit(lambda x: abs(jax.numpy.fft.rfft(x.reshape(-1, case.window))[:, 1:]))
    return lambda signal: np.asarray(magnitudes(signal))


def sklearn_neighbors(case: Case, algorithm: str) -> Callable[[Any], Any]:
    """Building is timed, as it is for ours: a run searches each set of references once."""
    from sklearn.neighbors import NearestNeighbors

    references = latents(np.random.default_rng(1), case.references)
    search = NearestNeighbors(n_neighbors=K, algorithm=algorithm)
    return lambda queries: search.fit(references).kneighbors(queries)
