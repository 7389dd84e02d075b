"""Spreadsheets: xlsx, xls and ods."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.formats.gathering import Gatherer
from cwtloc.readers.formats.headers import Row, find_header
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.table import Table
from cwtloc.text import listed


def read_workbook(file: IO[bytes], source: str, options: ReadOptions) -> list[Table]:
    """A table for each sheet that has one."""
    from python_calamine import CalamineError, load_workbook

    tables = []
    try:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:  # xls is not packed
            unpacked = sum(member.file_size for member in archive.infolist())
            limits.check_bytes(source, unpacked, limits.MAX_WORKBOOK_BYTES, unpacked=True)
        file.seek(0)
        with load_workbook(file) as book:
            for title in _chosen(book.sheet_names, source, options):
                name = f"{source}, sheet {title!r}" if len(book.sheet_names) > 1 else source
                rows = _rows(book, title, name)
                with suppress(NoScansError):
                    header, below = find_header(name, rows, options)
                    gatherer = Gatherer(name, header)
                    gatherer.add_rows(below)
                    gatherer.add_rows(rows)
                    tables.append(replace(gatherer.table("a spreadsheet"), sheet=title))
    except CalamineError as error:
        raise UserError(f"{source} is not a readable workbook ({error}): save it again, as xlsx or CSV.") from error
    return tables


def _rows(book: Any, title: str, source: str) -> Iterator[Row]:
    """A cell that is merged over several rows belongs to each of them."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in ods
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    limits.check_table(source, sheet.height, sheet.width)
    continued, above = defaultdict(list), [""] * sheet.width
    for (top, left), (bottom, _) in merged if sheet.start else ():
        for row in range(top + 1, min(bottom, sheet.end[0]) + 1) if 0 <= left - sheet.start[1] < sheet.width else ():
            continued[row].append(left - sheet.start[1])
    for row, values in enumerate(sheet.iter_rows()):
        cells = list(map(_text, values))
        for column in continued.get(row, ()):
            cells[column] = above[column]
        yield row + 1, (above := cells)


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _chosen(titles: list[str], source: str, options: ReadOptions) -> list[str]:
    by_key = {title.strip().casefold(): title for title in titles}
    if missing := [name for name in options.told("sheet") or () if name.strip().casefold() not in by_key]:
        raise UserError(f"{source} has no sheet {missing[0]!r}: choose among {listed(titles)}.")
    wanted = {name.strip().casefold() for name in options.sheet}
    return [title for key, title in by_key.items() if key in wanted] or titles
