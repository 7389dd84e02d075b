"""Finding a table's header among its first rows."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import ne
from typing import NamedTuple

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers.names import UNIT_WORDS, role_of
from cwtloc.readers.options import UNNAMED, ReadOptions
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.table import as_number
from cwtloc.survey.identifiers import looks_like_mac

HEAD_ROWS = 30  # more than any title seen takes
CLOSE = 10  # in dB or percent, between one scan and the next
FREE_TEXT = (
    "is text in a form that cwtloc does not know: write a line for each reading, under the header scan,bssid,rssi."
)
_READING = re.compile(r"\s*[-−]\d+([.,]\d+)?( ?dBm)?\s*")
_NUMBER = re.compile(r"\s*[-−]?\d+([.,]\d+)?\s*")
_UNIT = re.compile(rf"\s*[(\[]?({UNIT_WORDS})[)\]]?\s*", re.IGNORECASE)

Row = tuple[int, Sequence[str]]  # the row's number in the file, and its cells


class Header(NamedTuple):
    """`row` is None if the file has no header. `has_readings` tells a survey from a page of notes."""

    names: Sequence[str]
    row: int | None = None
    notes: tuple[str, ...] = ()
    has_readings: bool = True

    @classmethod
    def numbered(cls, width: int) -> "Header":
        return cls([f"{UNNAMED}{number + 1}" for number in range(width)])


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip(" \t-–—\xa0\0")) for cell in cells)


def find_header(source: str, rows: Iterator[Row], options: ReadOptions) -> tuple[Header, list[Row]]:
    """The header, and those of the rows below it that were taken to find it."""
    taken, head = list[Row](), list[Row]()
    while len(head) < HEAD_ROWS and (row := next(rows, None)):
        taken.append(row)
        head += [row] * any(cell.strip(" \t-–—\xa0\0") for cell in row[1])
    if not head:
        raise NoScansError(f"{source} is empty: give a file with scans in it.")
    at = _likeliest(head)
    (number, names), below = head[at], head[at + 1 :]
    notes = (f"{source}: skipped what stands above row {number}.",) * (at > 0)
    is_scan = any(map(_READING.fullmatch, names)) or _is_like(names, below)
    if options.no_header and any(map(_NUMBER.fullmatch, names)):
        widths = Counter(len(cells) for _, cells in head)
        width = max(widths) if sum(map(looks_like_mac, names)) > 1 else widths.most_common(1)[0][0]
        return Header.numbered(width)._replace(notes=notes), [row for row in taken if row[0] >= number]
    if any(looks_like_mac(name) and re.search(r"(?<![\w:.-])-\d\d\b", name) for name in names):
        raise UserError(f"{source} {FREE_TEXT}")
    if is_scan:
        raise UserError(
            f"{source} starts with a scan, not with a header: add --no-header. Its columns are then known by their "
            "numbers, from 1."
        )
    names = [re.sub(r"^#+ *(?=\w)", "", names[0]), *names[1:]]  # as NumPy writes it
    for index, name in enumerate(head[at - 1][1][: len(names)] if at else ()):  # cells merged over two rows
        names[index] = name if role_of(name) and not names[index].strip() else names[index]
    last = number
    if below and _are_units(below[0][1]):
        last, units = below[0]
        for index, (name, unit) in enumerate(zip(names, units, strict=False)):
            if role_of(name) and (found := _UNIT.fullmatch(unit)):
                names[index] = f"{name.strip()} ({found[1]})"
    # R numbers its rows, in a column that it leaves out of the header.
    is_from_r = len(below) > 1 and all(len(cells) == len(names) + 1 and cells[-1] for _, cells in below)
    if is_from_r and len({cells[0] for _, cells in below if cells[0].isdecimal()}) == len(below):
        names.insert(0, "")
    has_readings = any(_READING.fullmatch(cell) or looks_like_mac(cell) for _, cells in head for cell in cells)
    return Header(names, number, notes, has_readings), [row for row in taken if row[0] > last]


def _likeliest(head: list[Row]) -> int:
    """Of the well-filled rows above the first readings, the one that names the most columns."""
    # The column of a saved index has no name.
    counts = [sum(map(bool, map(str.strip, cells))) + (not cells[0].strip()) for _, cells in head]
    enough = max(0.6 * min(max(counts), len(head[-1][1])), min(2, max(counts)))
    full = [index for index, count in enumerate(counts) if count >= enough]
    above = list(itertools.takewhile(lambda index: not any(map(_READING.fullmatch, head[index][1])), full))

    def merit(index: int) -> tuple[int, int]:
        cells = [cell for cell in head[index][1] if not _UNIT.fullmatch(cell)]
        return sum(bool(role_of(cell) or looks_like_mac(cell)) for cell in cells), counts[index]

    # A scan's own gaps must not make a later, fuller row the start of a table without a header.
    first_reading = next(
        (index for index, (_, cells) in enumerate(head) if any(map(_READING.fullmatch, cells))), full[0]
    )
    return max(above, key=merit, default=min(full[0], first_reading))


def _is_like(cells: Sequence[str], below: list[Row]) -> bool:
    """Whether a row has its MACs and numbers where one of the next has, as no header does.

    A header may number its APs, so without a MAC the numbers must also be close to those below them.
    """

    def is_like(row: Sequence[str]) -> bool:
        if len(row) != len(cells) or any(map(ne, map(looks_like_mac, cells), map(looks_like_mac, row))):
            return False
        own, others = (np.array(list(map(as_number, each))) for each in (cells, row))
        if not (is_number := np.isfinite(own)).any() or (is_number != np.isfinite(others)).any():
            return False
        is_close = np.median(np.abs(own[is_number] - others[is_number])) < CLOSE
        return any(map(looks_like_mac, cells)) or bool(is_close and not any(map(role_of, cells)))

    return any(is_like(row) for _, row in below[:3])


def _are_units(cells: Sequence[str]) -> bool:
    """A row under the header with no digits, and with dBm, two units, or nothing but dashes and one unit."""
    units = [cell.lower() for cell in cells if _UNIT.fullmatch(cell)]
    if not units or re.search(r"\d", "".join(cells)):
        return False
    return len(units) > 1 or "db" in units[0] or filled(cells) == 1
