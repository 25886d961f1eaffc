"""Weights that are no arrays, such as a scikit-learn pipeline, kept by skops and not by pickle."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from jaxfault.common.arrays import Ints
from jaxfault.common.errors import InputError
from jaxfault.methods.files import is_users_module

# Beyond what skops trusts by itself: the insides of scikit-learn's usual classifiers.
_TRUSTED = (
    "sklearn.calibration.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.feature_selection.",
    "sklearn.gaussian_process.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.metrics._scorer.",
    "sklearn.model_selection._split.",
    "sklearn.neighbors.",
    "sklearn.neural_network.",
    "sklearn.tree._tree.Tree",
)


def as_bytes(name: str, value: Any) -> Ints:
    """Only what `from_bytes` would open again."""
    from skops import io

    refusal = f"The weight {name!r} cannot be saved. Use arrays or scikit-learn's estimators"
    try:
        data = io.dumps(value)
    except (io.exceptions.UnsupportedTypeException, TypeError) as error:
        raise InputError(f"{refusal}: {error}") from None
    if strangers := [each for each in io.get_untrusted_types(data=data) if not _is_trusted(each)]:
        raise InputError(f"{refusal}, and functions that have names, not {strangers[0]}.")
    return np.frombuffer(data, np.uint8)


def from_bytes(path: Path, array: Ints) -> Any:
    from skops import io

    data = array.tobytes()
    types = io.get_untrusted_types(data=data)
    if strangers := [each for each in types if not _is_trusted(each)]:
        raise InputError(f"{path} holds a {strangers[0]}, which is not known to be safe to open.")
    return io.loads(data, trusted=types)


def _is_trusted(name: str) -> bool:
    """It must be defined where it claims to be, and not merely imported there."""
    module, _, own_name = name.rpartition(".")
    if not (name.startswith(_TRUSTED) or is_users_module(module)):
        return False
    return getattr(getattr(import_module(module), own_name, None), "__module__", "") == module
