"""DataFrames and Parquet files, read as the same table saved as CSV would be."""

from collections import Counter
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.install import require_parquet
from cwtloc.readers import limits
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan
from cwtloc.readers.table import Column, Table, cleaned

CELLS_PER_READ = 4_000_000  # 32 MB of numbers


def frame_table(frame: pd.DataFrame, source: str, format: str = "a DataFrame") -> Table:
    """A named index counts as a column."""
    if frame.columns.nlevels > 1:
        raise UserError(f"{source} has several rows of column names: keep one, as with frame.droplevel(0, axis=1).")
    limits.check_table(source, *frame.shape)
    indexes = [
        (label, frame.index.get_level_values(number))
        for number, label in enumerate(frame.index.names)
        if label is not None and label not in frame.columns
    ]
    columns = [_column(str(label), values) for label, values in (*indexes, *frame.items())]
    return Table(source, columns, np.arange(len(frame)) + 2, Plan(format))  # the header is row 1


def read_parquet(file: IO[bytes], source: str, options: ReadOptions) -> list[Table]:
    require_parquet(Path(source))
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file)
        metadata, names = parquet.metadata, parquet.schema_arrow.names
        limits.check_table(source, rows := metadata.num_rows, len(names))
        unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        limits.check_bytes(source, unpacked, limits.MAX_FILE_BYTES, unpacked=True)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise UserError(f"{source} has the column {repeated[0]!r} twice: rename one.")
        columns, step = list[Column](), max(1, CELLS_PER_READ // max(1, rows))
        for start in range(0, len(names), step):
            block = parquet.read(names[start : start + step]).to_pandas(ignore_metadata=True, integer_object_nulls=True)
            columns += [_column(name, values) for name, values in block.items()]
            limits.check_runs(source, rows, sum(len(column.runs) for column in columns))
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} is not a readable Parquet file ({error}): export it again.") from error
    return [Table(source, columns, np.arange(rows) + 1, Plan("Parquet"))]


def _column(name: str, values: pd.Series | pd.Index) -> Column:
    if values.dtype == object:
        values = values.map(str, na_action="ignore")
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    texts = distinct.to_numpy().astype(str) if values.dtype == np.float32 else distinct.astype("str")  # 0.1 stays 0.1
    return Column.coded(name, map(cleaned, np.where(distinct.isna(), "", texts).tolist()), codes)
