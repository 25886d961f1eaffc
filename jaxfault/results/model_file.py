"""A fit as one safetensors file, with its facts as JSON in the header. Nothing is pickled."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from jaxfault.common.atomic import replacing
from jaxfault.common.errors import InputError
from jaxfault.methods.base import Fitted

FORMAT = 1


def save_fit(path: Path, fitted: Fitted, facts: dict[str, Any]) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in fitted.weights.items()}
    if odd := [name for name, array in arrays.items() if array.dtype.kind not in "biuf"]:
        raise InputError(
            f"A model holds arrays of numbers alone, and its weight {odd[0]!r} is none."
        )
    story = {name: value for name, value in vars(fitted).items() if name != "weights"}
    header = json.dumps({"fit": story, "facts": facts})
    metadata = {"jaxfault": str(FORMAT), "model": header, "sha256": _digest(header, arrays)}
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, metadata))


def load_fit(path: Path) -> tuple[Fitted, dict[str, Any]]:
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
    return Fitted(arrays, **story), header["facts"]


def _digest(header: str, arrays: dict[str, Any]) -> str:
    digest = sha256(header.encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
