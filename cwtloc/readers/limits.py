"""The largest input that is read. docs/survey-files.md states these."""

from cwtloc.errors import UserError

MAX_FILE_BYTES = 4 * 10**9  # also once unpacked
MAX_WORKBOOK_BYTES = 10**9  # unpacked; a sheet is held whole in memory
MAX_LINE_CHARACTERS = 2_000_000
MAX_SCANS = 500_000
MAX_ACCESS_POINTS = 50_000
MAX_READINGS = 50_000_000
MAX_LABEL_COLUMNS = 200


def check_bytes(source: str, size: int, limit: int, unpacked: bool = False) -> None:
    if size > limit:
        raise UserError(
            f"{source} {'unpacks to' if unpacked else 'holds'} more than the limit of {limit / 1e9:g} GB: "
            "split the survey by building."
        )


def check_size(source: str, scans: int = 0, access_points: int = 0, readings: int = 0) -> None:
    if access_points > MAX_ACCESS_POINTS:
        raise UserError(
            f"{source} has more than the limit of {MAX_ACCESS_POINTS:,} access points: split the survey "
            "by building, or leave some out with --exclude."
        )
    if scans > MAX_SCANS or readings > MAX_READINGS:
        raise UserError(
            f"{source} is past the limit of {MAX_SCANS:,} scans or {MAX_READINGS:,} readings: "
            "split the survey by building."
        )


def check_table(source: str, rows: int, columns: int) -> None:
    """With more columns than there may be labels, a table has a row per scan."""
    scans = rows if columns > MAX_LABEL_COLUMNS else 0
    check_size(source, scans, columns - MAX_LABEL_COLUMNS, readings=rows)


def check_runs(source: str, rows: int, runs: int) -> None:
    """Of equal cells in a table's columns. A reading starts at most two: its own, and that of the filler below it."""
    check_size(source, readings=(runs - MAX_LABEL_COLUMNS * rows) // 2)
