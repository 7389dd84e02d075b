"""Tables of text as surveys, whichever layout they have."""

from cwtloc.survey.readers.long import read_long
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.roles import find_roles
from cwtloc.survey.readers.rows import NoScansError, SurveyFile
from cwtloc.survey.readers.table import Table
from cwtloc.survey.readers.wide import read_wide


def read_tables(tables: list[Table], source: str, options: ReadOptions) -> list[SurveyFile]:
    """The tables of one file. A sheet without signal strengths is skipped, if another has them."""
    files, skipped = [], {}
    for table in tables:
        try:
            files.append(_read_table(table, options))
        except NoScansError as error:
            skipped[table.source] = error
    if not files:
        raise next(iter(skipped.values()), NoScansError(f"{source} is empty: add a header and a row for each scan."))
    return [files[0].noting(*(f"{name} holds no signal strengths and is skipped." for name in skipped)), *files[1:]]


def _read_table(table: Table, options: ReadOptions) -> SurveyFile:
    if not len(table):
        raise NoScansError(f"{table.source} has a header but no scans: add a row for each scan.")
    roles = find_roles(table, options)
    return read_long(table, roles, options) if "bssid" in roles else read_wide(table, roles, options)
