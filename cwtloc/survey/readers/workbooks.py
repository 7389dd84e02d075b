"""Excel workbooks."""

import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.survey.readers import limits
from cwtloc.survey.readers.layouts import read_tables
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.rows import SurveyFile
from cwtloc.survey.readers.table import Row, table_from_rows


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


def read_workbook(file: IO[bytes], source: str, options: ReadOptions) -> list[SurveyFile]:
    """A survey for each sheet that holds scans."""
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(source, unpacked, limits.MAX_WORKBOOK_BYTES, unpacked=True)
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            tables = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                name = f"{source}, sheet {sheet.title!r}" if len(book.worksheets) > 1 else source
                tables.append(table_from_rows(name, _sheet_rows(sheet)))
    except UserError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, OSError) as error:
        raise UserError(f"{source} is not a readable xlsx workbook ({error}): unzip it, or save it as CSV.") from error
    return read_tables([table for table in tables if table is not None], source, options)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    width = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        texts = [_cell_text(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        width = max(width, len(texts))  # a sheet stores no trailing blanks
        yield number, texts + [""] * (width - len(texts))
