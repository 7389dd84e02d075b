"""CSV, TSV and other text with a separator."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.formats.gathering import Gatherer
from cwtloc.readers.formats.headers import HEAD_ROWS, Row, find_header
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.table import Table

# The first wins a tie, since commas may be decimal.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
BLOCK_CHARACTERS = 2**20  # measured: larger blocks outgrow the processor's cache
SPARE_BYTES = 16  # so that a coordinate which is short in these rows may have all its digits later
MOST_PADDING = 32  # bytes of fixed-width cells for each character of a block


def read_delimited(file: IO[str], source: str, options: ReadOptions) -> list[Table]:
    lines = iter(lambda: _line(file, source), "")
    head = list(itertools.islice(lines, HEAD_ROWS))
    if head and "\0" in head[0]:
        raise UserError(f"{source} is not a table of text: save it as UTF-8 CSV, xlsx or Parquet.")
    if head[1:] and head[0].startswith("# ") and len(head[0].split()) == len(head[1].split()) + 1:  # NumPy's header
        head[0] = head[0][2:]
    if declared := re.fullmatch(r'"?sep=([\t !#-~])"?\s*', head[0] if head else ""):  # Excel's hint
        head[0] = "\n"
    rows = _Rows(source, declared[1] if declared else _separator(head), lines)
    first = rows.of(head)
    header, below = find_header(source, itertools.chain(first, rows.of()), options)
    gatherer = Gatherer(source, header)
    gatherer.add_rows(below := [*below, *first])
    fields = _fields(below, gatherer.width)
    while block := file.read(BLOCK_CHARACTERS) + _line(file, source):
        if fields is None or not rows.add_regular(block, fields, gatherer):
            gatherer.add_rows(below := list(rows.of(list(io.StringIO(block)))))
            fields = _fields(below, gatherer.width)
    format = f"text separated by {SEPARATORS.get(rows.separator, repr(rows.separator))}"
    return [gatherer.table(format, rows.is_cut_off)]


def _line(file: IO[str], source: str) -> str:
    if len(line := file.readline(limits.MAX_LINE_CHARACTERS)) == limits.MAX_LINE_CHARACTERS:
        raise UserError(f"{source} has a line of over {len(line):,} characters: save it as CSV, xlsx or Parquet.")
    return line


def _separator(head: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in head if line.strip()]

    def merit(separator: str) -> tuple[int, int]:
        """How many lines it gives the same width, and that width."""
        widths = Counter(line.count(separator) + 1 for line in unquoted if separator in line)
        return max(((lines, width * (1 if separator == "," else 2)) for width, lines in widths.items()), default=(0, 0))

    if merit(best := max(list(SEPARATORS)[:-1], key=merit))[0] >= min(2, len(unquoted)) > 0:
        return best
    widths = {len(line.split()) for line in unquoted[len(unquoted) // 2 :]}
    return " " if len(unquoted) > 1 and len(widths) == 1 and widths != {1} else ","


def _fields(rows: list[Row], width: int) -> np.dtype | None:
    """For NumPy's parser: room for cells about as long as the last of these. Eight bytes can be taken as one number."""
    whole = [cells for _, cells in rows[-HEAD_ROWS:] if len(cells) == width]
    longest = (max(map(len, map(str.encode, cells))) for cells in zip(*whole, strict=True))
    sizes = itertools.groupby(8 if length < 7 else length + SPARE_BYTES for length in longest)
    return np.dtype([("", f"S{size}", (len(list(same)),)) for size, same in sizes]) if whole else None


class _Rows:
    """Parses a file's lines, and keeps count of them."""

    def __init__(self, source: str, separator: str, rest: Iterator[str]) -> None:
        self.source, self.separator, self.is_cut_off, self._rest, self._count = source, separator, False, rest, 0

    def of(self, lines: Sequence[str] | None = None) -> Iterator[Row]:
        """Of these lines, and any more that an open quote needs; or else of all the rest."""
        end = np.inf if lines is None else self._count + len(lines)
        counted = self._counted(itertools.chain(lines or (), self._rest))
        reader = csv.reader(counted, delimiter=self.separator, skipinitialspace=True)
        try:
            while (number := self._count + 1) <= end and (cells := next(reader, None)) is not None:
                if self._count > number and any(map(self._swallows_rows, cells, itertools.repeat(len(cells)))):
                    raise UserError(f"{self.source}, row {number} opens a quote that it never closes: close it.")
                yield number, cells
        except csv.Error as error:
            raise UserError(f"{self.source}, row {number} cannot be read ({error}): check its quotes.") from error

    def _counted(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self._count, self.is_cut_off = self._count + 1, not line.endswith("\n")
            yield line

    def _swallows_rows(self, cell: str, width: int) -> bool:
        return self.separator in cell.partition("\n")[2] and cell.count(self.separator) >= width

    def add_regular(self, block: str, fields: np.dtype, gatherer: Gatherer) -> bool:
        """NumPy's parser is many times quicker, but takes only whole rows. Returns whether these were."""
        is_oddly_quoted = '"' in block and (block.count('"') % 2 or ' "' in block)
        lines = block.encode().removesuffix(b"\n").split(b"\n")
        is_large = len(lines) * fields.itemsize > MOST_PADDING * len(block)
        if is_oddly_quoted or is_large or "\0" in block or self.separator == " " or block[0] == "\n":
            return False
        try:
            cells = np.loadtxt(lines, fields, None, self.separator, ndmin=1, encoding="latin1", quotechar='"')
        except ValueError:
            return False
        numbers = self._count + 1 + np.arange(len(lines))
        if len(cells) < len(lines) or not gatherer.add(numbers, *(cells[name] for name in fields.names or ())):
            return False
        self._count, self.is_cut_off = self._count + len(lines), False
        return True
