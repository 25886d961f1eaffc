"""A parsed column's cells as numbers, time stamps or text."""

from typing import Any

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Vector
from jaxfault.data.readers.delimited import to_number
from jaxfault.data.readers.facts import fact_named, is_categorical

_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"}
_SPELT_NUMBER = r"[-+−(]?\d+([.,'\s]\d{3})*([.,]\d+)?\s*[^\d:]{0,6}"


def to_vector(name: str, cells: Any, decimal: str) -> Vector:
    """`cells` is a pandas column, indexed by line. A word among numbers spoils its column alone."""
    import pandas as pd

    if cells.dtype.kind in "iufb":
        _refuse_thousands(cells)
        return Vector(name, np.asarray(cells))
    first = cells.dropna().head(1_000).astype(str).str.strip()
    numeric = first.str.fullmatch(_SPELT_NUMBER) | first.map(to_number).notna()
    is_tag = first.nunique() == 1 and to_number(first.iloc[0]) is None  # like "1 hp" in every row
    is_fact = fact_named(name) and is_categorical(np.asarray(first.map(to_number).fillna(0)))
    if is_tag or is_fact or not (numeric | first.str.lower().isin(_MISSING)).mean() > 0.5:
        values, what = _stamps(cells, first), "a time"
    else:
        values, what = pd.to_numeric(cells, errors="coerce").astype(np.float64), "a plain number"
        odd = cells[values.isna() & cells.notna()].astype(str).str.strip()
        mended = odd.str.replace("−", "-").str.replace(decimal, ".")
        values[odd.index] = pd.to_numeric(mended, errors="coerce").astype(np.float64)
    if values is None:
        codes, words = cells.factorize()  # An empty cell gets the code -1.
        return Vector(name, np.array([*map(str, words), ""], object)[codes])
    unread = cells[values.isna() & cells.notna()].astype(str).str.strip()
    flaw = ""
    if len(bad := unread[~unread.str.lower().isin(_MISSING)]):
        flaw = (
            f"line {bad.index[0]:,} has {bad.iloc[0][:40]!r} in column {cells.name + 1}, where "
            f"{what} belongs. Correct or remove it."
        )
    return Vector(name, np.asarray(values), flaw)


def _refuse_thousands(cells: Any) -> None:
    """Counts like 998 and 1,002 parse as 998 and 1.002: whole numbers far above all fractions."""
    sizes = np.abs(np.asarray(cells)[:10_000].astype(np.float64))
    sizes = sizes[np.isfinite(sizes)]
    whole, broken = sizes[sizes % 1 == 0], sizes[sizes % 1 != 0]
    if not (len(broken) and len(whole) and broken.min() > 1 and whole.max() < 1000):
        return
    three_decimals = np.allclose(broken, broken.round(3), rtol=0, atol=1e-9)
    if three_decimals and (whole > 10 * broken.max()).mean() > 0.5:
        raise InputError(
            f"column {cells.name + 1} mixes {whole.max():.0f} with {broken[0]:.3f}, which "
            "looks like thousands separators. Save it without them."
        )


def _stamps(cells: Any, first: Any) -> Any:
    """The column as times if it mostly holds them, or else None."""
    import pandas as pd

    if first.str.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.,]+(?:Z|[-+]|$)").mean() > 0.5:
        text = cells.str.strip().str.replace(",", ".")
        stamps = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        return stamps.dt.tz_localize(None)
    if first.str.contains(r"\d:\d\d:\d\d").mean() > 0.5:
        # Whether the day or the month comes first does not matter to the time of day.
        text = cells.str.extract(r"(\d+:\d\d:\d\d(?:[.,]\d+)?)")[0].str.replace(",", ".")
        return pd.to_timedelta(text, errors="coerce")
    return None
