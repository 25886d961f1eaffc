"""Universal File Format: each time response (data set 58 or 58b) is a channel."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.clock import clock_clues
from jaxfault.data.readers.columns import SPECTRUM, Channel, Column, OtherColumn, Part
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.rates import step_clue

_GENERAL, _TIME_RESPONSE = 0, 1  # function types
_TIME, _FREQUENCY = 17, 18  # abscissa types


def read_uff(path: Path, _: ReadOptions) -> list[Part]:
    from pyuff import UFF

    file = UFF(str(path))
    indices = np.flatnonzero(np.asarray(file.get_set_types()) == 58)
    return [Part([_column(file.read_sets(int(index)), n) for n, index in enumerate(indices, 1)])]


def _column(record: dict[str, Any], number: int) -> Column:
    name = record["id1"] if record["id1"] not in ("", "NONE") else f"record {number}"
    kind = record["func_type"]
    over_time = kind == _TIME_RESPONSE or (
        kind == _GENERAL and record["abscissa_spec_data_type"] == _TIME
    )
    if not over_time or np.iscomplexobj(record["data"]):
        over_frequency = record["abscissa_spec_data_type"] == _FREQUENCY
        return OtherColumn(name, SPECTRUM if over_frequency else "not a time response")
    count = record["num_pts"]
    if not 0 <= count <= len(record["data"]):
        raise InputError(
            f"{name!r} should hold {count:,} samples but holds {len(record['data']):,}. "
            "Export it again."
        )
    in_milliseconds = record["abscissa_axis_units_lab"].lower() in ("ms", "msec")
    seconds = 1e-3 if in_milliseconds else 1.0
    if record["abscissa_spacing"]:
        clues = [step_clue("the UFF time step", record["abscissa_inc"], seconds)]
    else:
        clues = clock_clues("time (s)", record["x"][:count] * seconds, "the UFF time axis")
    # Writers may pad the last line with zeros.
    return Channel(name, partial(np.asarray, record["data"][:count]), clues)
