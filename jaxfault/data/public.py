"""Public data sets, through bearing-datasets, as recordings."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from bearing_datasets import Dataset

from jaxfault.common.errors import InputError
from jaxfault.data.conditions import with_speeds
from jaxfault.data.download import get_dataset
from jaxfault.data.recording import FaultOrders, Provenance, Recording, join_channels
from jaxfault.data.selection import select_rows
from jaxfault.data.spec import DataSpec
from jaxfault.data.store import check_is_store, data_root, find_build

_STORAGE_ORDER = ["signal_file", "signal_row_group", "signal_row"]


def load_public(
    spec: DataSpec, root: Path | None, announce: Callable[[str], None]
) -> tuple[Provenance, Iterator[Recording]]:
    """The recordings that `spec` selects, downloaded first if they are not in `root`.

    The selection is checked at once; each signal is read when the iterator reaches it.
    """
    if spec.dataset is None:
        raise ValueError(f"{spec.name} is not a public data set")
    store = data_root(root)
    folder = find_build(spec.dataset, store, spec.files)
    if folder is None:
        if root is not None:
            check_is_store(store, spec.dataset)
        folder = get_dataset(spec.dataset, root, None, announce, spec.files)
    try:
        dataset = Dataset(folder)
        metadata = dataset.metadata()
    except (OSError, ValueError) as error:
        raise _damaged(folder, error) from error

    kind = _kind(dataset.manifest["title"])
    mend = f"Check the suite's [[data]] table against the set in {folder}."
    if kind == "excerpt":
        mend += " That copy is only an excerpt: use another data folder to get the whole set."
    elif folder.name != spec.dataset:
        mend += " It was built from only those files that the key files names."
    rows = with_speeds(select_rows(metadata, spec, mend), spec).sort_values(_STORAGE_ORDER)
    credit = f"{' '.join(dataset.cite().split())} Licence: {dataset.manifest['license']}."
    provenance = Provenance(spec.name, kind, "" if kind == "simulated" else credit)
    return provenance, _recordings(dataset, rows, spec)


def _kind(title: str) -> Literal["real", "excerpt", "simulated"]:
    """The library accepts only official files. A build from any others says so in its title."""
    if "SIMULATED" in title:
        return "simulated"
    return "excerpt" if "EXCERPT" in title else "real"


def _recordings(dataset: Dataset, rows: pd.DataFrame, spec: DataSpec) -> Iterator[Recording]:
    for _, group in rows.groupby("recording_id", sort=False):
        channels = group.sort_values("channel_order")
        row = channels.to_dict("records")[0]
        try:
            signals = [dataset.signal(each).astype(np.float32) for each in channels.signal_id]
        except (OSError, ValueError) as error:
            raise _damaged(dataset.path, error) from error
        try:
            signal = join_channels(list(channels.channel), signals, list(channels.fs))
        except InputError as error:
            raise InputError(f"{spec.dataset}, recording {row['recording_id']}: {error}") from None
        yield Recording(
            name=row["recording_id"],
            signal=signal,
            sample_rate=float(row["fs"]),
            label=row["label"],
            condition=row["condition"],
            bearing=row["bearing"],
            machine=spec.name,
            trial=row["trial"],
            rpm=_positive(row.get("speed_rpm")),
            orders=FaultOrders(**{k: given or _positive(row.get(k)) for k, given in spec.orders}),
        )


def _positive(value: Any) -> float | None:
    """A set may lack a column, or fill it with a word where it has no figure."""
    return float(value) if isinstance(value, int | float) and value > 0 else None


def _damaged(folder: Path, error: Exception) -> InputError:
    return InputError(f"{folder} cannot be read: {error}. Delete that folder to have it rebuilt.")
