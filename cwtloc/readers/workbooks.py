"""Excel workbooks."""

import re
import shlex
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.gathering import table_from_rows
from cwtloc.readers.headers import Row
from cwtloc.readers.layouts import read_tables
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError, SurveyFile
from cwtloc.readers.table import Table
from cwtloc.text import listed

_RADIO = re.compile(
    r"(?<![a-z\d])(?:(?P<low>2[.,]?4 ?g(?:hz)?)|(?P<high>5 ?g(?:hz)?)|(?P<wifi>wi-?fi|wlan)(?!.*\d ?g)"
    r"|(?P<bluetooth>ble|bluetooth)|(?P<zigbee>zigbee)|(?P<lora>lora(?:wan)?)|(?P<uwb>uwb))(?![a-z])",
    re.IGNORECASE,
)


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
            for sheet in _chosen(book.worksheets, source, options):
                sheet.reset_dimensions()  # some programs state them wrongly
                name = f"{source}, sheet {sheet.title!r}" if len(book.worksheets) > 1 else source
                with suppress(NoScansError):
                    if (table := table_from_rows(name, _sheet_rows(sheet), options)) is not None:
                        tables.append(replace(table, sheet=sheet.title))
    except UserError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, OSError) as error:
        raise UserError(
            f"{source} is not a readable xlsx workbook ({error}): copy it again, or save it as CSV."
        ) from error
    if "sheet" in options.remembered or not options.sheet:
        _require_one_radio(tables, source, options)
    return read_tables(tables, source, options)


def _chosen(sheets: list[Any], source: str, options: ReadOptions) -> list[Any]:
    titles = {sheet.title.strip().casefold(): sheet for sheet in sheets}
    missing = [name for name in options.sheet if name.strip().casefold() not in titles]
    if missing and "sheet" not in options.remembered:
        raise UserError(
            f"{source} has no sheet {missing[0]!r}: choose among {listed(sheet.title for sheet in sheets)}."
        )
    return [
        sheet for title, sheet in titles.items() if title in {name.strip().casefold() for name in options.sheet}
    ] or sheets


def _require_one_radio(tables: list[Table], source: str, options: ReadOptions) -> None:
    """Sheets of different radios have the same columns, but not the same APs."""
    radios = {table: match.lastgroup for table in tables if (match := _RADIO.search(table.sheet))}
    if len(set(radios.values())) < 2 or {table.sheet for table in radios} <= set(options.sheet):
        return
    likeliest = min(radios, key=lambda table: radios[table] != "wifi")
    message = (
        f"{source} has a sheet for each of several radios ({listed(table.sheet for table in radios)}): "
        f"choose with --sheet {shlex.quote(likeliest.sheet)}."
    )
    try:
        read_tables([likeliest], source, options)
    except UserError as error:
        message += f" Also, {error}"
    raise UserError(message)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    width = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        texts = [_cell_text(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        width = max(width, len(texts))  # a sheet stores no trailing blanks
        yield number, texts + [""] * (width - len(texts))
