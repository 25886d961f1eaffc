"""A fit as one safetensors file, with its facts as JSON in the header. Nothing is pickled."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from jaxfault.common.atomic import replacing
from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Fitted
from jaxfault.results.objects import as_bytes, from_bytes

FORMAT = 1


def save_fit(path: Path, fitted: Fitted, facts: dict[str, Any]) -> None:
    objects = [name for name, value in fitted.weights.items() if not _is_numbers(value)]
    values = fitted.weights | {name: as_bytes(name, fitted.weights[name]) for name in objects}
    arrays = {name: np.asarray(array, order="C") for name, array in values.items()}
    story = {name: value for name, value in vars(fitted).items() if name != "weights"}
    header = json.dumps({"fit": story, "facts": facts, "objects": objects})
    metadata = {"jaxfault": str(FORMAT), "model": header, "sha256": _digest(header, arrays)}
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, metadata))


def load_fit(path: Path, with_objects: bool = True) -> tuple[Fitted, dict[str, Any]]:
    """The fit and its facts. Without `with_objects`, weights that are no arrays stay as bytes."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. `jaxfault fit` makes one.")
    damaged = InputError(
        f"{path} is not a jaxfault model, or is truncated or damaged. Copy it again, or fit anew."
    )
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = metadata.get("jaxfault", "")
            if not version.isdecimal():
                raise damaged
            if int(version) > FORMAT:
                raise InputError(
                    f"{path} was saved by a newer jaxfault (model format {version}; this one "
                    f"reads up to {FORMAT}). Upgrade jaxfault."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise damaged from None
    if metadata.get("sha256") != _digest(metadata.get("model", ""), arrays):
        raise damaged
    header = json.loads(metadata["model"])
    story = header["fit"] | {key: tuple(header["fit"][key]) for key in ("classes", "shape")}
    if with_objects:
        arrays |= {name: from_bytes(path, arrays[name]) for name in header.get("objects", ())}
    return Fitted(arrays, **story), header["facts"]


def _is_numbers(value: Any) -> bool:
    array_like = isinstance(value, np.ndarray | np.generic | jax.Array | int | float)
    numbers = isinstance(value, list | tuple) and all(np.isscalar(each) for each in value)
    return (array_like or numbers) and np.asarray(value).dtype.kind in "biuf"


def _digest(header: str, arrays: dict[str, Any]) -> str:
    digest = sha256(header.encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
