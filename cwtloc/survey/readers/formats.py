"""CSV, TSV, xlsx and Parquet files as tables of text."""

import csv
import itertools
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import numpy as np

from cwtloc.errors import UserError
from cwtloc.survey.readers import limits
from cwtloc.survey.readers.columns import Column
from cwtloc.survey.readers.table import HEAD_ROWS, Row, Table, check_shape, table_from_rows

SEPARATORS = "\t;|,"  # the first wins a tie, since commas may be decimal


def bounded_lines(file: IO[str], source: str) -> Iterator[str]:
    while line := file.readline(limits.MAX_LINE_CHARACTERS):
        if len(line) == limits.MAX_LINE_CHARACTERS or "\0" in line:
            raise UserError(
                f"{source} is not a table of text (it has binary content or a line of over "
                f"{limits.MAX_LINE_CHARACTERS:,} characters): save it as UTF-8 CSV, xlsx or Parquet."
            )
        yield line


def _separator(head: list[str]) -> str:
    def usual_width(separator: str) -> int:
        widths = sorted(len(cells) for cells in csv.reader(head, delimiter=separator) if cells)
        return widths[-2:][0] if widths else 0  # the second widest: a title can be wider

    found = [separator for separator in SEPARATORS if usual_width(separator) > 1]
    return max(found, key=lambda separator: usual_width(separator) * (1 if separator == "," else 2), default=",")


def read_text_table(file: IO[str], source: str) -> list[Table]:
    lines = bounded_lines(file, source)
    head = list(itertools.islice(lines, HEAD_ROWS))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None  # Excel's hint
    if declared:
        head[0] = "\n"
    reader = csv.reader([])
    try:
        separator = declared[1] if declared else _separator(head)
        reader = csv.reader(itertools.chain(head, lines), delimiter=separator, skipinitialspace=True)
        rows = _whole_rows(reader, source)
        table = table_from_rows(source, rows, comma_separated=separator == ",")
    except csv.Error as error:
        raise UserError(f"{source}, row {reader.line_num} cannot be read ({error}): check its quotes.") from error
    return [table] if table is not None else []


def _whole_rows(reader: Any, source: str) -> Iterator[Row]:
    """Numbered rows. A quote left open would swallow the rows after it without a word."""
    last = 0
    for cells in reader:
        if reader.line_num > last + 1:
            separator = reader.dialect.delimiter
            if any(separator in cell.partition("\n")[2] and cell.count(separator) >= len(cells) for cell in cells):
                raise UserError(f"{source}, row {last + 1} opens a quote that it never closes: close or remove it.")
        yield last + 1, cells
        last = reader.line_num


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if cell.number_format.endswith("%"):
            return f"{100 * value:g}%"
        if value == int(value):
            # The number 7 shown as 007 is the room 007.
            return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return str(value)


def read_workbook(path: Path) -> list[Table]:
    """A table for each sheet that has cells."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(str(path), unpacked, limits.MAX_WORKBOOK_BYTES, unpacked=True)
        with path.open("rb") as file, closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            tables = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                source = f"{path}, sheet {sheet.title!r}" if len(book.worksheets) > 1 else str(path)
                tables.append(table_from_rows(source, _sheet_rows(sheet)))
    except UserError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, OSError) as error:
        raise UserError(f"{path} is not a readable xlsx workbook ({error}): unzip it, or save it as CSV.") from error
    return [table for table in tables if table is not None]


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    width = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        texts = [_cell_text(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        width = max(width, len(texts))  # a sheet stores no trailing blanks
        yield number, texts + [""] * (width - len(texts))


def read_parquet(path: Path) -> list[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            metadata, names = file.metadata, file.schema_arrow.names
            check_shape(str(path), metadata.num_rows, len(names))
            unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
            limits.check_bytes(str(path), unpacked, limits.MAX_FILE_BYTES, unpacked=True)
            if repeated := [name for name in names if names.count(name) > 1]:
                raise UserError(f"{path} has the column {repeated[0]!r} twice: remove or rename one.")
            columns = []
            for name in names:
                values = file.read([name]).column(0).combine_chunks()
                if pa.types.is_nested(values.type):
                    values = pa.nulls(len(values), pa.string())
                if pa.types.is_dictionary(values.type):
                    values = values.dictionary_decode()
                encoded = values.dictionary_encode(null_encoding="encode")
                texts = (
                    "" if value is None or value != value else _plain(value) for value in encoded.dictionary.to_pylist()
                )
                columns.append(Column.of(name, texts, encoded.indices.to_numpy()))
    except pa.ArrowException as error:
        raise UserError(f"{path} is not a readable Parquet file ({error}): export it again.") from error
    return [Table(str(path), columns, np.arange(1, metadata.num_rows + 1))]


def _plain(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
