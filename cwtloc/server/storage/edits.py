"""The log of edits. Each entry has the values that it changed, and an undo is one more entry."""

import json
import sqlite3
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from cwtloc.server.storage import families, labels
from cwtloc.server.storage.labels import Change, Labels
from cwtloc.server.storage.rows import column, compact, frozen, rows

EDIT, UPKEEP, UNDO, RETURN = "edit", "upkeep", "undo", "return"  # the last goes back to a model's survey
MOST_KEPT, KEPT_S = 100, 30 * 86_400  # docs/server.md promises both


@dataclass(frozen=True)
class Edit:
    """What to change. `words` say so, and name no device.

    Attributes:
        scans: How many it touches.
        values: The new ones, by field and key.
        depends: A later scan with these labels rests on the edit, which can then no longer be undone.
    """

    words: str
    scans: int
    values: dict[str, dict[Any, Any]]
    depends: dict[str, Any] | None = None
    kind: str = EDIT


class Entry(NamedTuple):
    id: int
    kind: str
    words: str
    scans: int
    undone: bool
    last_scan: int
    depends: dict[str, Any] | None
    changes: tuple[Change, ...]


def apply(connection: sqlite3.Connection, family: str, before: Labels, edit: Edit) -> int:
    changes = [
        (field, key, before.value(field, key), value)
        for field, values in edit.values.items()
        for key, value in values.items()
        if before.exists(field, key) and before.value(field, key) != value
    ]
    families.note_change(connection, family)
    labels.write(connection, family, changes)
    row = family, (now := time.time()), now + KEPT_S, edit.kind, edit.words, edit.scans, max(before.scans, default=0)
    statement = "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)"
    return connection.execute(statement, (*row, compact(edit.depends), compact(changes))).lastrowid or 0


def since(connection: sqlite3.Connection, family: str, after: int = 0) -> list[Entry]:
    """The newest first."""
    query = f"SELECT {', '.join(Entry._fields)} FROM edits WHERE family = ? AND id > ? ORDER BY id DESC"
    found = connection.execute(query, (family, after))
    return [Entry._make((*row[:-2], json.loads(row["depends"]), frozen(json.loads(row["changes"])))) for row in found]


def listed(connection: sqlite3.Connection, family: str) -> list[dict[str, Any]]:
    """The newest first, without the undos."""
    query = "SELECT id, kind, made, words, scans, undone FROM edits WHERE family = ? AND kind != ? ORDER BY id DESC"
    return rows(connection, query, family, UNDO)


def last(connection: sqlite3.Connection, family: str) -> int:
    found = column(connection, "SELECT coalesce(max(id), 0) FROM edits WHERE family = ?", family)[0]
    return max(found, families.get(connection, family).expired_edit)


def last_expired(connection: sqlite3.Connection, family: str, now: float) -> int:
    """The newest that is too old to undo, or has too many after it; 0 if there is none."""
    beyond = "SELECT id FROM edits WHERE family = ?1 AND kind != ?3 ORDER BY id DESC LIMIT -1 OFFSET ?4"
    query = f"SELECT coalesce(max(id), 0) FROM edits WHERE family = ?1 AND (expires < ?2 OR id IN ({beyond}))"
    return column(connection, query, family, now, UNDO, MOST_KEPT)[0]


def last_relabelling(connection: sqlite3.Connection, family: str) -> float:
    """When a room, a floor or a scale last changed."""
    fields = " OR ".join(f"""instr(changes, '["{field}",')""" for field in ("room", "floor", "position"))
    return column(connection, f"SELECT coalesce(max(made), 0) FROM edits WHERE family = ? AND ({fields})", family)[0]
