"""Delimited text as loggers and spreadsheets write it, parsed by pandas' C engine."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Column, Values, table_columns
from jaxfault.data.readers.delimited import SPACES, may_be_thousands, open_text, to_number
from jaxfault.data.readers.layout import HEAD_LINES, Layout, find_layout
from jaxfault.data.readers.limits import MAX_COLUMNS, refuse_past
from jaxfault.data.readers.rates import RateClue, named_clues

_LONGEST_LINE = 32_000
_SETTING = re.compile(
    r"(?P<name>[a-z][a-z_ ()\[\]]{0,40})[\s:=;,\"]{1,40}"
    r"(?P<value>\d[\d.,]*(?<!,)(?:e[-+]?\d+)?)(?P<unit>[^\t;,]*)",
    re.I,
)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"}
_SPELT_NUMBER = r"[-+−(]?\d+([.,'\s]\d{3})*([.,]\d+)?\s*[^\d:]{0,6}"


def read_text(path: Path) -> list[Column]:
    import pandas as pd

    with open_text(path) as file:
        head: list[str] = []
        while len(head) < HEAD_LINES and (line := file.readline(_LONGEST_LINE)):
            if len(line) == _LONGEST_LINE or "\0" in line:
                raise InputError(
                    f"line {len(head) + 1:,} is not a row of text of under {_LONGEST_LINE:,} "
                    "characters. Save it as 'CSV UTF-8', with a row for each sample."
                )
            head.append(line)
        layout = find_layout(head)
        refuse_past(MAX_COLUMNS, len(layout.names), "columns")
        file.seek(0)
        for _ in range(layout.first_row):
            file.readline()
        frame = pd.read_csv(
            file,
            sep=r"\s+" if layout.separator == SPACES else layout.separator,
            decimal=layout.decimal,
            header=None,
            names=range(len(layout.names)),
            usecols=range(len(layout.names)),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,  # so that the index counts lines
            keep_default_na=False,  # so that a row of NaN is not taken for a blank one
            na_values=[""],
        )
    frame = _without_footer(frame.dropna(how="all"))
    table = [(name, _values(frame[n], layout)) for n, name in enumerate(layout.names)]
    while any(layout.names) and not table[-1][0] and (table[-1][1] == table[-1][1][:1]).all():
        table.pop()  # A surplus field that never changes is a logger's flag, not a channel.
    return table_columns(table, list(_preamble_clues(head[: layout.first_row])))


def _without_footer(frame: Any) -> Any:
    """Drop closing lines that hold no number, like `End of data`."""
    end = len(frame)
    while end > max(0, len(frame) - 20) and not any(
        str(cell).strip().lower() in _MISSING - {""} or to_number(str(cell).strip()) is not None
        for cell in frame.iloc[end - 1].dropna()
    ):
        end -= 1
    return frame.iloc[:end]


def _values(cells: Any, layout: Layout) -> Values:
    """A column as numbers, else as time stamps, else as the text it is."""
    import pandas as pd

    if cells.dtype.kind in "iufb":
        _refuse_thousands(cells)
        return np.asarray(cells)
    first = cells.dropna().head(1_000).astype(str).str.strip()
    numeric = first.str.fullmatch(_SPELT_NUMBER) | first.map(to_number).notna()
    is_tag = first.nunique() == 1 and to_number(first.iloc[0]) is None  # like "1 hp" in every row
    if is_tag or (numeric | first.str.lower().isin(_MISSING)).mean() <= 0.5:
        values, what = _stamps(cells, first), "a time"
    else:
        values, what = pd.to_numeric(cells, errors="coerce").astype(np.float64), "a plain number"
        odd = cells[values.isna() & cells.notna()].astype(str).str.strip()
        mended = odd.str.replace("−", "-").str.replace(layout.decimal, ".")
        values[odd.index] = pd.to_numeric(mended, errors="coerce").astype(np.float64)
    unread = cells[values.isna() & cells.notna()].astype(str).str.strip()
    if len(bad := unread[~unread.str.lower().isin(_MISSING)]):
        raise InputError(
            f"line {layout.first_row + bad.index[0] + 1:,} has {bad.iloc[0][:40]!r} in column "
            f"{cells.name + 1}, where {what} belongs. Correct or remove it."
        )
    return np.asarray(values)


def _refuse_thousands(cells: Any) -> None:
    """Counts like 998 and 1,002 parse as 998 and 1.002: whole numbers far above all fractions."""
    sizes = cells.head(10_000).astype(np.float64).abs().dropna()
    whole, broken = sizes[sizes % 1 == 0], sizes[sizes % 1 != 0]
    if not (len(broken) and broken.min() > 1 and whole.max() < 1000):
        return
    three_decimals = np.allclose(broken, broken.round(3), rtol=0, atol=1e-9)
    if three_decimals and (whole > 10 * broken.max()).mean() > 0.5:
        raise InputError(
            f"column {cells.name + 1} mixes {whole.max():.0f} with {broken.iloc[0]:.3f}, which "
            "looks like thousands separators. Save it without them."
        )


def _stamps(cells: Any, first: Any) -> Any:
    """The column as times if it mostly holds them, or else unchanged."""
    import pandas as pd

    if first.str.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.,]+(?:Z|[-+]|$)").mean() > 0.5:
        text = cells.str.strip().str.replace(",", ".")
        stamps = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        return stamps.dt.tz_localize(None)
    if first.str.contains(r"\d:\d\d:\d\d").mean() > 0.5:
        # Whether the day or the month comes first does not matter to the time of day.
        text = cells.str.extract(r"(\d+:\d\d:\d\d(?:[.,]\d+)?)")[0].str.replace(",", ".")
        return pd.to_timedelta(text, errors="coerce")
    return cells


def _preamble_clues(preamble: list[str]) -> Iterator[RateClue]:
    """Rates in lines like `Sample Rate: 25.6 kHz` or LabVIEW's `Delta_X`."""
    for line in preamble:
        for setting in _SETTING.finditer(line):
            name, text = setting["name"].strip(), setting["value"]
            unit = re.sub(r"^(s|sa|samples)(/s)?$|^sps$", "", setting["unit"].strip(' "\n').lower())
            in_kilohertz = "khz" in f"{name}{unit}".lower()
            value = to_number(text)
            if value is None or (may_be_thousands(text) and not in_kilohertz):
                continue
            yield from named_clues(f"{name} {unit}".strip(), value)
