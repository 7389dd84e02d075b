"""Every model of a family, and what upkeep learnt for it."""

import json
import sqlite3
import time
import zlib
from itertools import pairwise
from typing import NamedTuple

from cwtloc.server.storage import families, rows
from cwtloc.server.storage.rows import column, compact

BROUGHT, OWNER, SCANNER, UPKEEP = "brought", "owner", "scanner", "upkeep"
NETWORK = "network"  # only in a database that 0.2.0 wrote
MOST_KEPT, NEWEST_KEPT = 30, 5
Changed = dict[int, dict[str, float | None]]  # by scan, the readings that upkeep has changed or taken away


class ModelRow(NamedTuple):
    """survey-2.sql explains the fields."""

    id: int
    family: str
    file: str
    made: float
    cause: str
    waiting: str | None = None
    last_scan: int = 0
    upkeep: int | None = None
    summary: str = ""
    coverage: str = "[]"


_COLUMNS = ", ".join(ModelRow._fields)


def of_family(connection: sqlite3.Connection, family: str) -> list[ModelRow]:
    """The newest first."""
    query = f"SELECT {_COLUMNS} FROM models WHERE family = ? ORDER BY id DESC"
    return [ModelRow(*row) for row in connection.execute(query, (family,))]


def files(connection: sqlite3.Connection) -> set[str]:
    return set(column(connection, "SELECT file FROM models"))


def add(connection: sqlite3.Connection, model: ModelRow) -> ModelRow:
    """If it waits, it does so in place of any with the same cause."""
    families.add(connection, model.family)
    if model.waiting:
        stop_waiting(connection, model.family, model.cause)
    statement = f"INSERT INTO models ({_COLUMNS}) VALUES (NULL{', ?' * (len(model) - 1)})"
    return model._replace(id=connection.execute(statement, model[1:]).lastrowid or 0)


def update(connection: sqlite3.Connection, model: int, **values: object) -> None:
    """The keywords are fields of ModelRow."""
    rows.update(connection, "models", "id", model, values)


def stop_waiting(connection: sqlite3.Connection, family: str, *causes: str) -> None:
    connection.executemany(
        "UPDATE models SET waiting = NULL WHERE family = ? AND cause = ?", [(family, cause) for cause in causes]
    )


def serve(connection: sqlite3.Connection, family: str, model: ModelRow | None, restored: bool = False) -> None:
    families.update(connection, family, serving=model and model.id, restored=restored)
    stop_waiting(connection, family, OWNER, NETWORK, UPKEEP)
    if model:
        update(connection, model.id, waiting=None, last_scan=0)


def prune(connection: sqlite3.Connection, family: str) -> set[str]:
    """Beyond the limit, forget the models that were soonest replaced. Returns the files that none needs now."""
    models, serving, before = of_family(connection, family), families.get(connection, family).serving, files(connection)
    lasted = {
        model.id: newer.made - model.made
        for newer, model in pairwise(models[NEWEST_KEPT - 1 :])
        if model.cause != BROUGHT and not model.waiting and model.id != serving
    }
    briefest = sorted(lasted, key=lasted.__getitem__)[: max(0, len(models) - MOST_KEPT)]
    connection.executemany("DELETE FROM models WHERE id = ?", [(model,) for model in briefest])
    connection.execute("DELETE FROM upkeeps WHERE id NOT IN (SELECT upkeep FROM models WHERE upkeep IS NOT NULL)")
    return before - files(connection)


def packed(readings: Changed) -> bytes:
    return zlib.compress(compact(readings).encode())


def add_upkeep(connection: sqlite3.Connection, lines: list[str], readings: bytes) -> int:
    statement = "INSERT INTO upkeeps (made, lines, readings) VALUES (?, ?, ?)"
    return connection.execute(statement, (time.time(), compact(lines), readings)).lastrowid or 0


def upkeep_readings(connection: sqlite3.Connection, upkeep: int | None) -> Changed:
    found = column(connection, "SELECT readings FROM upkeeps WHERE id = ?", upkeep)
    return {int(scan): heard for scan, heard in json.loads(zlib.decompress(found[0])).items()} if found else {}


def upkeep_lines(connection: sqlite3.Connection, family: str) -> dict[int, list[str]]:
    query = "SELECT id, lines FROM upkeeps WHERE id IN (SELECT upkeep FROM models WHERE family = ?)"
    return {upkeep: json.loads(lines) for upkeep, lines in connection.execute(query, (family,))}
