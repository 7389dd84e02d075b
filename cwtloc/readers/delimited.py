"""CSV, TSV and other text with a separator."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.gathering import table_from_rows
from cwtloc.readers.headers import HEAD_ROWS, Row
from cwtloc.readers.layouts import read_tables
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import SurveyFile
from cwtloc.readers.table import Table

SEPARATORS = "\t;|,"  # the first wins a tie, since commas may be decimal


def _bounded_lines(file: IO[str], source: str) -> Iterator[str]:
    for number in itertools.count():
        if not (line := file.readline(limits.MAX_LINE_CHARACTERS)):
            return
        if len(line) == limits.MAX_LINE_CHARACTERS or ("\0" in line and not number):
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
    if not found and len(head) > 1 and len(widths := {len(line.split()) for line in head} - {0}) == 1 and widths != {1}:
        return " "
    return max(found, key=lambda separator: usual_width(separator) * (1 if separator == "," else 2), default=",")


def read_delimited(file: IO[str], source: str, options: ReadOptions) -> list[SurveyFile]:
    table = delimited_table(file, source, options)
    return read_tables([table] if table is not None else [], source, options)


def read_wigle(file: IO[str], source: str, options: ReadOptions) -> list[SurveyFile]:
    """The rows of one second are a scan, although successive ones often share no AP."""
    table = delimited_table(file, source, options)
    assert table is not None
    note = f"{source}: WiGLE logs changes, not whole scans, so its scans lack many APs that were heard."
    return read_tables([replace(table, times_are_scans=True, notes=(*table.notes[1:], note))], source, options)


def delimited_table(file: IO[str], source: str, options: ReadOptions) -> Table | None:
    lines = _bounded_lines(file, source)
    head = list(itertools.islice(lines, HEAD_ROWS))
    if head[1:] and head[0].startswith("# ") and len(head[0].split()) == len(head[1].split()) + 1:  # NumPy's header
        head[0] = head[0][2:]
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None  # Excel's hint
    if declared:
        head[0] = "\n"
    reader = csv.reader([])
    try:
        separator = declared[1] if declared else _separator(head)
        reader = csv.reader(itertools.chain(head, lines), delimiter=separator, skipinitialspace=True)
        rows = _whole_rows(reader, source)
        return table_from_rows(source, rows, options, comma_separated=separator == ",")
    except csv.Error as error:
        raise UserError(f"{source}, row {reader.line_num} cannot be read ({error}): check its quotes.") from error


def _whole_rows(reader: Any, source: str) -> Iterator[Row]:
    """Numbered rows. A quote left open would swallow the rows after it without a word."""
    last = 0
    for cells in reader:
        if reader.line_num > last + 1:
            separator = reader.dialect.delimiter
            if any(separator in cell.partition("\n")[2] and cell.count(separator) >= len(cells) for cell in cells):
                raise UserError(f"{source}, row {last + 1} opens a quote that it never closes: close it.")
        yield last + 1, cells
        last = reader.line_num
