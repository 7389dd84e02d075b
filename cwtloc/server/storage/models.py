"""Every model of a family, and what upkeep learnt for its survey."""

import json
import sqlite3
import time
import zlib
from itertools import pairwise
from typing import NamedTuple

from cwtloc.server.storage import families, rows
from cwtloc.server.storage.rows import column, compact

MOST_KEPT, NEWEST_KEPT = 30, 5  # docs/server.md promises the first
Changed = dict[int, dict[str, float | None]]  # by scan, the readings that upkeep has changed or taken away


class ModelRow(NamedTuple):
    """survey-3.sql explains the fields."""

    id: int
    family: str
    file: str
    made: float
    imported: bool = False
    summary: str = ""
    coverage: str = "[]"
    shortfalls: str | None = None
    upkeep: int | None = None
    digest: str | None = None
    last_scan: int | None = None
    last_edit: int | None = None


def of_family(connection: sqlite3.Connection, family: str) -> dict[int, ModelRow]:
    """By id, the newest first."""
    found = connection.execute("SELECT * FROM models WHERE family = ? ORDER BY id DESC", (family,))
    return {row["id"]: ModelRow(*row) for row in found}


def files(connection: sqlite3.Connection) -> set[str]:
    return set(column(connection, "SELECT file FROM models"))


def save(connection: sqlite3.Connection, model: ModelRow) -> ModelRow:
    """With the id 0, it is a new one."""
    families.add(connection, model.family)
    statement = f"INSERT OR REPLACE INTO models VALUES (nullif(?, 0){', ?' * (len(model) - 1)})"
    return model._replace(id=connection.execute(statement, model).lastrowid or 0)


def prune(connection: sqlite3.Connection, family: str) -> set[str]:
    """Forget the models whose survey cannot come back, and beyond the limit those that were soonest replaced.

    Returns the files that none needs now.
    """
    stored, before, models = families.get(connection, family), files(connection), of_family(connection, family).values()
    spare = {each.id for each in models if not each.imported} - {stored.own_model, stored.chosen_model}
    expired = {each.id for each in models if (each.last_edit or 0) < stored.expired_edit} & spare
    kept = [each for each in models if each.id not in expired]
    lasted = {old.id: new.made - old.made for new, old in pairwise(kept[NEWEST_KEPT - 1 :]) if old.id in spare}
    briefest = sorted(lasted, key=lasted.__getitem__)[: max(0, len(kept) - MOST_KEPT)]
    connection.executemany("DELETE FROM models WHERE id = ?", [(model,) for model in (*expired, *briefest)])
    return before - files(connection)


def _packed(readings: Changed) -> bytes:
    return zlib.compress(compact(readings).encode())


def add_upkeep(connection: sqlite3.Connection, lines: list[str], readings: Changed) -> int:
    statement = "INSERT INTO upkeeps (made, lines, readings) VALUES (?, ?, ?)"
    return connection.execute(statement, (time.time(), compact(lines), _packed(readings))).lastrowid or 0


def upkeep_readings(connection: sqlite3.Connection, upkeep: int | None) -> Changed:
    found = column(connection, "SELECT readings FROM upkeeps WHERE id = ?", upkeep)
    return {int(scan): heard for scan, heard in json.loads(zlib.decompress(found[0])).items()} if found else {}


def upkeep_lines(connection: sqlite3.Connection, upkeep: int | None) -> list[str]:
    return json.loads(next(iter(column(connection, "SELECT lines FROM upkeeps WHERE id = ?", upkeep)), "[]"))


def remove_from_upkeeps(connection: sqlite3.Connection, scans: set[int]) -> None:
    for upkeep in column(connection, "SELECT id FROM upkeeps") if scans else ():
        kept = {scan: heard for scan, heard in upkeep_readings(connection, upkeep).items() if scan not in scans}
        rows.update(connection, "upkeeps", "id", upkeep, {"readings": _packed(kept)})
