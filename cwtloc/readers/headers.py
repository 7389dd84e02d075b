"""Finding a table's header among its first rows."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from cwtloc.errors import UserError
from cwtloc.readers.names import UNIT_WORDS, role_of
from cwtloc.readers.options import UNNAMED, ReadOptions
from cwtloc.survey.identifiers import split_mac

HEAD_ROWS = 30
FREE_TEXT = (
    "is text in a form that cwtloc does not know: write a line for each reading, under the header scan,bssid,rssi."
)
_READING = re.compile(r"\s*[-−]\d+([.,]\d+)?( ?dBm)?\s*")
_NUMBER = re.compile(r"\s*[-−]?\d+([.,]\d+)?\s*")
_UNIT = re.compile(rf"\s*[(\[]?({UNIT_WORDS})[)\]]?\s*", re.IGNORECASE)

Row = tuple[int, Sequence[str]]  # the row's number in the file, and its cells


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def has_readings(rows: Sequence[Row]) -> bool:
    return any(_READING.fullmatch(cell) or split_mac(cell) for _, cells in rows for cell in cells)


def find_header(source: str, head: list[Row], options: ReadOptions) -> tuple[list[str], int, int]:
    """The columns' names; and how many of the rows stand above the header, and above the first scan."""
    at = _likeliest(head)
    header = list(head[at][1])
    if options.no_header and any(map(_NUMBER.fullmatch, header)):
        widths = Counter(len(cells) for _, cells in head)
        width = max(widths) if sum(map(bool, map(split_mac, header))) > 1 else widths.most_common(1)[0][0]
        return [f"{UNNAMED}{number + 1}" for number in range(width)], at, at
    if any(split_mac(cell) and re.search(r"(?<![\w:.-])-\d\d\b", cell) for cell in header):
        raise UserError(f"{source} {FREE_TEXT}")
    if any(map(_READING.fullmatch, header)):
        raise UserError(
            f"{source} starts with readings, not with a header: add --no-header, and name its labels by their "
            "columns' numbers, as in --column 5=x --column 6=y or --column 8=room."
        )
    for index, name in enumerate(head[at - 1][1][: len(header)] if at else ()):  # cells merged over two rows
        header[index] = name if role_of(name) and not header[index].strip() else header[index]
    units = head[at + 1][1] if head[at + 1 :] else ()
    if not _are_units(units):
        return header, at, at + 1
    for index, (name, unit) in enumerate(zip(header, units, strict=False)):
        if role_of(name) and (found := _UNIT.fullmatch(unit)):
            header[index] = f"{name.strip()} ({found[1]})"
    return header, at, at + 2


def _likeliest(head: list[Row]) -> int:
    """Of the well-filled rows above the first readings, the one that names the most columns."""
    # The column of a saved index has no name.
    counts = [filled(cells) + (not cells[0].strip()) for _, cells in head]
    enough = max(0.6 * min(max(counts), len(head[-1][1])), min(2, max(counts)))
    full = [index for index, count in enumerate(counts) if count >= enough]
    above = list(itertools.takewhile(lambda index: not any(map(_READING.fullmatch, head[index][1])), full))

    def merit(index: int) -> tuple[int, int]:
        cells = [cell for cell in head[index][1] if not _UNIT.fullmatch(cell)]
        return sum(bool(role_of(cell) or split_mac(cell)) for cell in cells), filled(cells) + (
            not head[index][1][0].strip()
        )

    # A scan's own gaps must not make a later, fuller row the start of a table without a header.
    first_reading = next(
        (index for index, (_, cells) in enumerate(head) if any(map(_READING.fullmatch, cells))), full[0]
    )
    return max(above, key=merit, default=min(full[0], first_reading))


def _are_units(cells: Sequence[str]) -> bool:
    """A row under the header with no digits, and with dBm, two units, or nothing but dashes and one unit."""
    units = [cell.lower() for cell in cells if _UNIT.fullmatch(cell)]
    if not units or re.search(r"\d", "".join(cells)):
        return False
    return len(units) > 1 or "db" in units[0] or filled([cell.strip(" -–") for cell in cells]) == 1
