"""Parquet tables, a column a channel."""

from pathlib import Path

from jaxfault.data.readers.columns import Column, table_columns
from jaxfault.data.readers.limits import MAX_BYTES, refuse_past


def read_parquet(path: Path) -> list[Column]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        cells = file.metadata.num_rows * file.metadata.num_columns
        refuse_past(MAX_BYTES // 8, cells, "values")
        table = file.read()
    # pandas stores an unnamed index, which may hold the times, under a made-up name.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return table_columns(list(zip(names, (each.to_numpy() for each in table), strict=True)))
