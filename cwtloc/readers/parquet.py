"""Parquet files."""

from collections import Counter
from pathlib import Path
from typing import IO, Any

import numpy as np

from cwtloc.errors import UserError
from cwtloc.install import require_parquet
from cwtloc.readers import limits
from cwtloc.readers.columns import Column
from cwtloc.readers.layouts import read_tables
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import SurveyFile
from cwtloc.readers.table import Table, check_shape

CELLS_PER_READ = 4_000_000


def read_parquet(file: IO[bytes], source: str, options: ReadOptions) -> list[SurveyFile]:
    require_parquet(Path(source))
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file)
        metadata, names = parquet.metadata, parquet.schema_arrow.names
        check_shape(source, metadata.num_rows, len(names))
        unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        limits.check_bytes(source, unpacked, limits.MAX_FILE_BYTES, unpacked=True)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise UserError(f"{source} has the column {repeated[0]!r} twice: rename one.")
        columns, stored = [], 0
        step = max(1, CELLS_PER_READ // max(1, metadata.num_rows))
        for start in range(0, len(names), step):
            block = parquet.read(names[start : start + step])
            for name in names[start : start + step]:
                columns.append(_column(name, block.column(name).combine_chunks()))
                stored += len(columns[-1].stored)
            limits.check_size(source, readings=stored - limits.MAX_LABEL_COLUMNS * metadata.num_rows)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} is not a readable Parquet file ({error}): export it again.") from error
    return read_tables([Table(source, columns, np.arange(1, metadata.num_rows + 1))], source, options)


def _column(name: str, values: Any) -> Column:
    import pyarrow as pa

    if pa.types.is_nested(values.type):
        values = pa.nulls(len(values), pa.string())
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    encoded = values.dictionary_encode(null_encoding="encode")
    return Column.of(name, map(_text, encoded.dictionary.to_pylist()), encoded.indices.to_numpy()).compact()


def _text(value: object) -> str:
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
