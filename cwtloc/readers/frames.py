"""DataFrames, read as the same table saved as CSV would be."""

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers.columns import Column
from cwtloc.readers.layouts import read_tables
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import SurveyFile
from cwtloc.readers.table import Table, check_shape


def read_frame(frame: pd.DataFrame, options: ReadOptions, name: str = "DataFrame") -> list[SurveyFile]:
    """A table with a row per scan or per reading. A named index counts as a column."""
    if frame.columns.nlevels > 1:
        raise UserError(f"{name} has several rows of column names: keep one, as with frame.droplevel(0, axis=1).")
    check_shape(name, *frame.shape)
    indexes = [
        (label, frame.index.get_level_values(number))
        for number, label in enumerate(frame.index.names)
        if label is not None and label not in frame.columns
    ]
    columns = [_column(str(label), values) for label, values in (*indexes, *frame.items())]
    empty = np.ones(len(frame), bool)
    for column in columns:
        empty[column.where(column.texts != "")[0]] = False
    numbers = np.arange(len(frame)) + 2  # the header is row 1
    if empty.any():
        columns = [column.take(np.flatnonzero(~empty)).compact() for column in columns]
    table = Table(name, columns, numbers[~empty], comma_separated=True, empty_rows=tuple(numbers[empty].tolist()))
    return read_tables([table] if columns else [], name, options)


def _column(name: str, values: pd.Series | pd.Index) -> Column:
    codes, distinct = pd.factorize(values.astype("str") if values.dtype == object else values, use_na_sentinel=False)
    texts = distinct.to_numpy().astype(str) if values.dtype == np.float32 else distinct.astype("str")  # 0.1 stays 0.1
    return Column.of(name, np.where(distinct.isna(), "", texts).tolist(), codes).compact()
