"""Operating conditions and speeds that a suite gives to a public set's recordings."""

import pandas as pd

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.spec import DataSpec


def in_ranges(rows: pd.DataFrame, spec: DataSpec) -> pd.DataFrame:
    """The rows that lie in one of `spec.ranges`, each with that range's name as its condition."""
    if not spec.ranges or rows.empty:
        return rows
    values = pd.to_numeric(rows[spec.condition], errors="coerce")  # a set may write "unknown"
    if values.isna().all():
        raise InputError(
            f"{spec.dataset}: ranges needs a condition that holds numbers, but {spec.condition} "
            f"holds values such as {rows.condition.iloc[0]!r}. Use conditions to group those."
        )
    names = pd.Series(None, index=rows.index, dtype=object)
    for name, (low, high) in spec.ranges.items():
        inside = values.between(low, high, inclusive="left")
        if not inside.any():
            raise InputError(
                f"{spec.dataset} has no recording with {spec.condition} from {low:g} to below "
                f"{high:g}, which is condition {name}. Those selected run from {values.min():g} "
                f"to {values.max():g}."
            )
        names[inside] = name
    return rows.assign(condition=names)[names.notna()]


def with_speeds(rows: pd.DataFrame, spec: DataSpec) -> pd.DataFrame:
    """`rows` with `spec.rpm` as their `speed_rpm`, in the conditions that it is given for."""
    if not isinstance(spec.rpm, dict):
        return rows.assign(speed_rpm=spec.rpm) if spec.rpm else rows
    if absent := sorted(spec.rpm.keys() - set(rows.condition)):
        problem = unknown_name("condition", absent[0], set(rows.condition))
        raise InputError(f"{spec.dataset}, in rpm: {problem}")
    own = rows.get("speed_rpm", [None] * len(rows))
    return rows.assign(speed_rpm=list(map(spec.rpm.get, rows.condition, own)))
