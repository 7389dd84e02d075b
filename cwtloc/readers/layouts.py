"""Tables of text as surveys, whichever layout they have."""

from dataclasses import replace

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import names
from cwtloc.readers.damage import DamagedRowsError, are_few, skipped_note
from cwtloc.readers.long import read_long
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.roles import find_roles, has_unasked_gps
from cwtloc.readers.rows import NoScansError, SurveyFile
from cwtloc.readers.stacking import stacked
from cwtloc.readers.table import Table
from cwtloc.readers.wide import read_wide
from cwtloc.text import counted


def read_tables(tables: list[Table], source: str, options: ReadOptions) -> list[SurveyFile]:
    """The tables of one file. A sheet without signal strengths is skipped, if another has them."""
    files, skipped = [], {}
    for table in tables:
        try:
            files.append(read_table(stacked(table), options))
        except NoScansError as error:
            skipped[table.source] = error
        except UserError as error:
            if tables[1:]:
                raise UserError(f"{error} To read only some sheets, name each with --sheet.") from error
            raise
    if not files:
        raise next(iter(skipped.values()), NoScansError(f"{source} is empty: give a file with scans in it."))
    return [files[0].noting(*(f"{name} holds no signal strengths and is skipped." for name in skipped)), *files[1:]]


def read_table(table: Table, options: ReadOptions) -> SurveyFile:
    """Without its damaged rows, if they are few."""
    damage, total = list(table.damage), len(table) + len(table.damage)
    while True:
        notes = skipped_note(table.source, damage, total)
        table = _wifi_rows(table, options)
        roles = find_roles(table, options)
        try:
            file = read_long(table, roles, options) if "bssid" in roles else read_wide(table, roles, options)
            break
        except DamagedRowsError as error:
            if not are_few(len(damage) + error.rows.sum(), total):
                raise
            damage += [error.first._replace(number=number) for number in table.row_numbers[error.rows].tolist()]
            table = table.take(np.flatnonzero(~error.rows))
    if "x" not in roles and not options.has_model and has_unasked_gps(table, options):
        notes.append(f"{table.source}: its positions are the phone's GPS, so they are no labels; --gps uses them.")
    return replace(file.noting(*notes), sheet=table.sheet)


def _wifi_rows(table: Table, options: ReadOptions) -> Table:
    """Without cell towers. Bluetooth goes here too where times make the scans, since it would add empty ones."""
    if not len(table):
        raise NoScansError(f"{table.source} has a header but no scans: add a row for each scan.")
    radio = names.other_radio([column.name for column in table.columns])
    if radio and not (radio == "Bluetooth" and options.bluetooth):
        raise NoScansError(f"{table.source} lists {radio}, not WiFi{': add --bluetooth' * (radio == 'Bluetooth')}.")
    kinds = [
        column for column in table.columns if names.role_of(column.name) == "kind" and not options.role_of(column.name)
    ]
    roles = find_roles(table, options) if kinds else {}
    if "kind" not in roles:
        return table
    others = roles["kind"].marked(names.names_tower)
    if "scan" not in roles and not options.bluetooth:
        others |= roles["kind"].marked(names.names_bluetooth)
    if others.all():
        raise NoScansError(f"{table.source} has no WiFi readings; --bluetooth uses any that are Bluetooth.")
    if not others.any():
        return table
    note = f"left out {counted(others.sum(), 'reading')} of cell towers or Bluetooth; --bluetooth uses the latter"
    return replace(table.take(np.flatnonzero(~others)), notes=(*table.notes, f"{table.source}: {note}."))
