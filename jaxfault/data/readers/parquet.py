"""Parquet tables, a column a channel."""

from pathlib import Path

from jaxfault.data.readers.columns import Part, Table, Vector
from jaxfault.data.readers.limits import MAX_BYTES, refuse_past
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.tables import table_parts


def read_parquet(path: Path, options: ReadOptions) -> list[Part]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        cells = file.metadata.num_rows * file.metadata.num_columns
        refuse_past(MAX_BYTES // 8, cells, "values")
        table = file.read()
    # pandas stores an unnamed index, which may hold the times, under a made-up name.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    vectors = [Vector(name, each.to_numpy()) for name, each in zip(names, table, strict=True)]
    return table_parts(Table(vectors), options)
